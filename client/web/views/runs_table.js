// The table of runs: sorting, pages, columns, and ticks, which outlast a change of page or filter.
import {address, amended, go} from '../lib/address.js';
import {get} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import {computed, describe, FIELDS, spelled, textOf, title, valueOf, vocabulary} from '../lib/fields.js';
import {known, plural} from '../lib/format.js';
import {action, checkbox, dialog, field, input, suggestions} from '../lib/forms.js';
import {badge, failure, runLink} from '../lib/parts.js';
import {mayWrite} from '../lib/session.js';
import {FIRST_PAGE, pager, table} from '../lib/table.js';
import {fitDialog} from './fit.js';
import {exportDialog, noMatch, selectionOf, selectionPage} from './runs_selection.js';
import {welcome} from './upload.js';

const PAGE_SIZE = 50;
const USUAL_COLUMNS = [
  'application',
  'system',
  'version',
  'input',
  'nodes',
  'num_mpi',
  'num_omppn',
  'frequency',
  'runtime',
  'power_sys',
  'power_cpu',
  'power_mem',
  'power_gpu',
];

const ticked = new Set();

export const usualColumns = (runs) => USUAL_COLUMNS.filter((name) => runs.some((run) => known(valueOf(run, name))));

export function runColumn(name, units) {
  const {label, fullUnit, text} = describe(name, units);
  const cell = (run) => (text ? h('span.clip', {title: textOf(run, name)}, textOf(run, name)) : textOf(run, name));
  return {label, unit: fullUnit, kind: text ? null : 'number', cell};
}

function sortable(column, name, sort) {
  const order = (sort === name && 'ascending') || (sort === `-${name}` && 'descending');
  const href = amended({sort: order === 'ascending' ? `-${name}` : name, ...FIRST_PAGE});
  return {...column, sort: order, label: h('a', {href, name: `sort ${name}`}, column.label)};
}

const marks = (run) => [
  known(run.excluded) && badge('excluded', 'plain', run.excluded),
  run.visibility === 'private' && badge('private'),
  run.warnings.length > 0 && badge('!', 'warn', run.warnings.map(({message}) => message).join('\n')),
];

function tickActions(me, clear) {
  const ids = [...ticked].sort((a, b) => a - b),
    what = plural(ids.length, 'ticked run');
  return (
    ids.length > 0 && [
      h('strong', what),
      mayWrite(me) && h('button.small.primary', {onclick: () => fitDialog({runs: ids}, what)}, 'Fit ticked…'),
      ids.length === 2 && h('a.button.small', {href: address('/compare', {a: ids[0], b: ids[1]})}, 'Compare'),
      h('button.small', {onclick: () => exportDialog({ids: ids.join(',')}, what)}, 'Export ticked…'),
      h('button.small', {onclick: clear}, 'Untick all'),
    ]
  );
}

function tickColumn(runs, me, actions) {
  const box = (label, ids) =>
    h('input', {
      type: 'checkbox',
      'aria-label': label,
      onchange: ({target}) => {
        ids.forEach((id) => (target.checked ? ticked.add(id) : ticked.delete(id)));
        update();
      },
    });
  const all = box(
    'Tick the runs on this page',
    runs.map(({id}) => id),
  );
  const boxes = new Map(runs.map(({id}) => [id, box(`Tick run ${id}`, [id])]));
  function update() {
    for (const [id, each] of boxes) each.checked = ticked.has(id);
    all.checked = runs.every(({id}) => ticked.has(id));
    all.indeterminate = !all.checked && runs.some(({id}) => ticked.has(id));
    fill(
      actions,
      tickActions(me, () => {
        ticked.clear();
        update();
      }),
    );
  }
  update();
  return {label: all, kind: 'fit', cell: ({id}) => boxes.get(id)};
}

async function columnsDialog(shown, runs) {
  const {names} = await vocabulary(runs);
  const tags = runs.flatMap((run) => Object.keys(run.tags).map((name) => `tag:${name}`));
  const apply = async ({added}, form) => {
    const column = [...new FormData(form).getAll('column'), added].filter(Boolean);
    await get('/runs', {limit: 1, columns: column.filter(computed).join(',')});
    go(amended({column}));
  };
  dialog(
    'Columns',
    'Show',
    apply,
    h(
      'div.choices',
      [...new Set([...FIELDS.keys(), ...tags, ...shown])].map((name) =>
        checkbox(title(name), 'column', shown.includes(name), name),
      ),
    ),
    field(
      'Add a metric, counter, parameter or expression',
      input('added', '', {list: 'names', class: 'mono', placeholder: 'PAPI_L2_TCM / PAPI_TOT_CYC'}),
    ),
    suggestions('names', names),
  );
}

export async function runsView(context) {
  const {query, me} = context;
  const selection = selectionOf(query),
    sort = query.get('sort') ?? '-id';
  const chosen = query.getAll('column'),
    columns = chosen.filter(computed);
  const order = {sort: spelled(sort), cursor: query.get('cursor')};
  let page, units;
  try {
    [page, {units}] = await Promise.all([
      get('/runs', {...selection, ...order, limit: PAGE_SIZE, columns: columns.join(',')}),
      columns.length > 0 ? vocabulary() : {},
    ]);
  } catch (error) {
    return selectionPage(context, failure(error));
  }
  if (page.items.length === 0) return query.toString() ? selectionPage(context, [noMatch(), pager(page)]) : welcome(me);

  const shown = chosen.length > 0 ? chosen : usualColumns(page.items),
    actions = h('div.row');
  const runs = table(
    'Runs',
    [
      tickColumn(page.items, me, actions),
      sortable({label: 'Run', cell: (run) => [runLink(run.id), marks(run)]}, 'id', sort),
      ...shown.map((name) => sortable(runColumn(name, units), name, sort)),
    ],
    page.items,
    (run) => known(run.excluded) && 'muted',
  );
  const tools = h(
    'div.row',
    actions,
    action('Columns…', () => columnsDialog(shown, page.items), 'button.small'),
  );
  return selectionPage(context, [runs, pager(page)], {columns, tools});
}
