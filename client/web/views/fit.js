// The dialog that orders a model, whose own view then shows the progress.
import {address, go} from '../lib/address.js';
import {change} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {dialog, field, input, numberInput, select} from '../lib/forms.js';
import {note} from '../lib/parts.js';

const KINDS = {
  auto: {
    label: 'Counter model',
    request: {kind: 'counters'},
    hint:
      "Predicts runtime and power from a run's counters, and ranks them. " +
      'Blends the methods that do best on held-out runs.',
  },
  mummi: {
    label: "Counter model, by MuMMI's method",
    request: {kind: 'counters', method: 'mummi'},
    hint: 'One linear equation for each target, with non-negative coefficients, as MuMMI fits it.',
  },
  scaling: {
    label: 'Scaling model',
    request: {kind: 'scaling'},
    hint:
      'Predicts from ranks, threads, frequency and parameters alone, and recommends a configuration. ' +
      'Takes runs of one application on one system.',
  },
};

/** `source` is {select} or {runs}, and `what` says it in words. */
export function fitDialog(source, what, name) {
  const hint = note(KINDS.auto.hint);
  const most = numberInput('most', '', {min: 1, step: 1, placeholder: 'No limit'});
  const onchange = ({target}) => {
    hint.textContent = KINDS[target.value].hint;
    most.disabled = target.value === 'scaling';
  };
  const order = async (values) => {
    const model = await change('POST', '/models', {
      ...source,
      ...KINDS[values.kind].request,
      name: values.name || undefined,
      region: values.region || undefined,
      max_counters: values.most ? Number(values.most) : undefined,
    });
    go(address(`/models/${model.id}`));
  };
  dialog(
    `Fit a model to ${what}`,
    'Fit',
    order,
    field('Name (optional)', input('name', name)),
    field(
      'Kind',
      select(
        'kind',
        Object.entries(KINDS).map(([key, {label}]) => [key, label]),
        'auto',
        {onchange},
      ),
    ),
    hint,
    h(
      'div.controls',
      field('Region', input('region', '', {placeholder: 'The whole run'}), 'wide'),
      field('Counters at most', most, 'wide'),
    ),
    note('Excluded runs are left out.'),
  );
}
