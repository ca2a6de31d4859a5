// Sliders for a run's counters and frequency, and the runtime, power and energy that the model then expects.
import {remember} from '../lib/address.js';
import {ask, get} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import {describe, DOMAINS, longLabel} from '../lib/fields.js';
import {change, known, plural, quantity} from '../lib/format.js';
import {field, form, numberInput, select, suggestions} from '../lib/forms.js';
import {note, runLink, slot, toneOfChange, warnings} from '../lib/parts.js';
import {column, numbers, table} from '../lib/table.js';
import {leaders} from './model_ranking.js';

const SLIDERS_AT_FIRST = 5;
const RUNS_SUGGESTED = 200;
const PREFIX = 'change:';

/** A slider, and a box for values that are exact or beyond its ends. */
function slider(label, unit, value, range, set) {
  const box = numberInput(label, value, {'aria-label': `${label}, ${unit}`, required: true});
  const track = h('input', {type: 'range', 'aria-label': label, ...range, value});
  const follow = (from, to) =>
    from.addEventListener('input', () => {
      if (from.value === '') return;
      to.value = from.value;
      set(Number(from.value));
    });
  follow(track, box);
  follow(box, track);
  return h('div.slider', h('code', label), track, box, h('span.muted', unit));
}

function changeCell(target, unit) {
  if (!target) return null;
  const {before, after, change_percent: moved, low, high} = target;
  return h(
    'div.outcome',
    h(`strong.${toneOfChange(moved)}`, change(moved)),
    h('span', `${quantity(before, unit)} → ${quantity(after, unit)}`),
    known(low) && h('small', `90%: ${quantity(low, unit)} to ${quantity(high, unit)}`),
  );
}

function outcome(reply, asked) {
  const {targets} = reply,
    domains = Object.keys(DOMAINS).filter((key) => targets[`power_${key}`]);
  const scope = targets[`job_energy_${domains[0]}`] ? 'job' : 'node';
  const headline = ['runtime', `power_${domains[0]}`, `${scope}_energy_${domains[0]}`].filter((name) => targets[name]);
  const dragged = Object.entries(reply.counter_change_percent).filter(([name]) => !Object.hasOwn(asked, name));
  return [
    h(
      'div.tiles.sunken',
      headline.map((name) =>
        h('div.tile', h('span.muted', longLabel(name)), changeCell(targets[name], describe(name).unit)),
      ),
    ),
    domains.length > 1 &&
      table(
        'Components',
        [
          column('Component', (key) => DOMAINS[key]),
          numbers('Power per node', null, (key) => changeCell(targets[`power_${key}`], 'W')),
          numbers(`Energy per ${scope}`, null, (key) => changeCell(targets[`${scope}_energy_${key}`], 'J')),
        ],
        domains.slice(1),
      ),
    warnings(reply.warnings),
    dragged.length > 0 &&
      note(
        h('strong', `${plural(dragged.length, 'correlated counter')} moved too: `),
        dragged.map(([name, value]) => `${name}\u00a0${change(value)}`).join(', '),
        '.',
      ),
    note(reply.note),
  ];
}

/** Asks at most one question at a time, and always ends on the sliders' last position. */
function asker(model, run, state, counters, result) {
  let flight = Promise.resolve(),
    latest = 0;
  const question = () => {
    const moved = [...state.changes].filter(([, value]) => value !== 0);
    const frequency = state.frequency === run.frequency ? undefined : state.frequency;
    remember({
      frequency,
      ...Object.fromEntries([...state.changes].map(([name, value]) => [PREFIX + name, value || null])),
    });
    // The server wants some change named, and one of nothing gives the run as the model sees it.
    const still = counters.length > 0 ? {counter_change_percent: {[counters[0]]: 0}} : {frequency: run.frequency};
    return moved.length > 0 || known(frequency)
      ? {counter_change_percent: Object.fromEntries(moved), frequency}
      : still;
  };
  const answer = async () => {
    const asked = question();
    return outcome(
      await ask(`/models/${model.id}/what-if`, {run: run.id, ...asked}),
      asked.counter_change_percent ?? {},
    );
  };
  return () => {
    const turn = ++latest;
    result.load(() => {
      flight = flight.catch(() => null).then(() => turn === latest && answer());
      return flight;
    });
  };
}

function frequencySlider(run, state, update) {
  const range = {min: (run.frequency / 2).toFixed(2), max: (run.frequency * 2).toFixed(2), step: 0.01};
  return slider('Frequency', 'GHz', state.frequency ?? run.frequency, range, (value) => {
    state.frequency = value;
    update();
  });
}

const counterSlider = (name, state, update) =>
  slider(name, '%', state.changes.get(name), {min: -50, max: 50, step: 1}, (value) => {
    state.changes.set(name, value);
    update();
  });

async function panel(model, id, state) {
  const run = await get(`/runs/${id}`);
  const counters = [...new Set([...model.ranking.map(({counter}) => counter), ...model.needs.counters])].filter(
    (name) => name !== 'PAPI_TOT_CYC',
  );
  const tunable = model.needs.fields.includes('frequency') && known(run.frequency);
  if (counters.length === 0 && !tunable)
    return note('This model uses neither counters nor frequency: nothing can vary.');
  const sliders = h('div.sliders'),
    more = h('span'),
    result = slot(),
    update = asker(model, run, state, counters, result);
  result.setAttribute('aria-live', 'polite');
  const add = ({target}) => {
    state.changes.set(target.value, 0);
    draw();
    sliders.lastChild.querySelector('input').focus();
  };
  const reset = () => {
    for (const name of state.changes.keys()) state.changes.set(name, 0);
    state.frequency = undefined;
    draw();
  };
  function draw() {
    const others = counters.filter((name) => !state.changes.has(name)).map((name) => [name, name]);
    const attributes = {'aria-label': 'Add a counter', onchange: add, class: 'small'};
    fill(more, others.length > 0 && select('more', [['', 'Add a counter…'], ...others], '', attributes));
    fill(
      sliders,
      tunable && frequencySlider(run, state, update),
      [...state.changes.keys()].map((name) => counterSlider(name, state, update)),
    );
    update();
  }
  draw();
  const measured = known(run.runtime) && !model.region ? `, measured at ${quantity(run.runtime, 's')}` : '';
  return [
    sliders,
    h(
      'div.row.apart',
      note('From ', runLink(run.id, `run ${run.id}`), `, ${run.application}${measured}.`),
      h('div.row', more, h('button.small', {onclick: reset}, 'Reset')),
    ),
    result,
  ];
}

function stateOf(model, query) {
  const changes = new Map(leaders(model, SLIDERS_AT_FIRST).map(({counter}) => [counter, 0]));
  for (const [name, value] of query) if (name.startsWith(PREFIX)) changes.set(name.slice(PREFIX.length), Number(value));
  return {changes, frequency: query.has('frequency') ? Number(query.get('frequency')) : undefined};
}

export function whatIf(model, query) {
  const state = stateOf(model, query);
  const chooser = h('div');
  const body = slot(async () => {
    const {items} = await get(`/training-sets/${model.training_set}/runs`, {limit: RUNS_SUGGESTED, counters: false});
    const first = query.get('run') ?? items[0].id;
    const choose = ({run}) => {
      remember({run});
      body.load(() => panel(model, run, state));
    };
    const box = numberInput('run', first, {
      list: 'runs',
      min: 1,
      step: 1,
      required: true,
      onchange: () => box.form.requestSubmit(),
    });
    fill(
      chooser,
      form(
        'row',
        choose,
        field('Run', box, 'inline'),
        suggestions(
          'runs',
          items.map(({id, application, input}) => ({
            name: id,
            description: [application, input].filter(Boolean).join(', '),
          })),
        ),
      ),
    );
    return panel(model, encodeURIComponent(first), state);
  });
  return h('section.card.what-if', h('div.row.apart', h('h2', 'What if'), chooser), body);
}
