// The list of models, newest first.
import {address} from '../lib/address.js';
import {get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {describe, FIELDS} from '../lib/fields.js';
import {count, moment, percent} from '../lib/format.js';
import {badge, empty, heading, status, unfinished} from '../lib/parts.js';
import {column, numbers, pager, table} from '../lib/table.js';
import {watch} from '../lib/watch.js';

export const modelName = (model) => model.name ?? `Model ${model.id}`;

export const modelKind = ({kind, method}) =>
  (kind === 'scaling' && 'Scaling model') || (method === 'mummi' ? "Counter model, MuMMI's method" : 'Counter model');

export const lacksSkill = (model, target) =>
  model.warnings?.some(({code, targets}) => code === 'no_better_than_constant' && targets?.includes(target));

function list(page) {
  if (page.items.length === 0)
    return empty('No models yet', h('p', 'Choose some ', h('a', {href: address('/runs')}, 'runs'), ' and fit one.'));
  const targets = [...FIELDS.keys()].filter((name) => page.items.some((model) => model.targets?.[name]));
  const link = (model) =>
    h('a.clip', {href: address(`/models/${model.id}`), name: `model ${model.id}`}, modelName(model));
  return [
    table(
      'Models',
      [
        column('Id', ({id}) => id),
        column('Name', link),
        column('Kind', modelKind),
        column('Status', (model) => [
          status(model),
          model.stale && badge('stale', 'warn', 'Its runs have changed since'),
        ]),
        numbers('Runs', null, (model) => count(model.run_count)),
        ...targets.map((name) =>
          numbers(describe(name).label, 'held-out error', (model) => [
            lacksSkill(model, name) && badge('!', 'warn', 'No better than a constant'),
            ' ',
            percent(model.targets?.[name]?.error.mape),
          ]),
        ),
        column('Owner', ({owner}) => owner),
        column('Submitted', (model) => moment(model.created_at)),
      ],
      page.items,
    ),
    pager(page),
  ];
}

export async function modelsView({query}) {
  const read = () => get('/models', {order: 'newest', limit: 25, cursor: query.get('cursor')});
  return [
    heading('Models', 'An error is the mean absolute percentage by which a model misses runs that it has not seen.'),
    h(
      'section.card',
      watch(await read(), read, ({items}) => items.some(unfinished), list),
    ),
  ];
}
