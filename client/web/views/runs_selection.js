// What the table and the plot of runs share: the filters, the count, and what can be done with a selection.
import {address, amended, go, here} from '../lib/address.js';
import {API, download, get, getAll, queryText} from '../lib/api.js';
import {fill, h} from '../lib/dom.js';
import {count, plural} from '../lib/format.js';
import {checkbox, controls, dialog, field, input, options, select} from '../lib/forms.js';
import {curlLine, empty, heading, note} from '../lib/parts.js';
import {mayWrite} from '../lib/session.js';
import {FIRST_PAGE} from '../lib/table.js';
import {fitDialog} from './fit.js';

const FILTERS = ['application', 'system', 'where'];

export const selectionOf = (query) =>
  Object.fromEntries(FILTERS.filter((name) => query.get(name)).map((name) => [name, query.get(name)]));

export const countRuns = async (selection) => (await get('/runs', {...selection, count: true, limit: 1})).total;

/** The names arrive after the runs, which do not wait for them. Without them the other filters still work. */
function nameFilter(name, label, chosen) {
  const all = ['', `All ${name}s`],
    kept = chosen ? [[chosen, chosen]] : [];
  const list = select(name, [all, ...kept], chosen);
  getAll(`/${name}s`).then(
    (items) => {
      items.sort((a, b) => a.name.localeCompare(b.name));
      const named = items.map((item) => [item.name, `${item.name} (${count(item.run_count)})`]);
      fill(list, options([all, ...(items.some((item) => item.name === chosen) ? [] : kept), ...named], chosen));
    },
    () => list.append(h('option', {disabled: true}, 'The names could not be loaded')),
  );
  return field(label, list, 'medium');
}

function filters(selection) {
  const example = 'runtime > 60 and (num_mpi == 512 or ipc < 0.5)';
  return controls(
    (values) => go(amended({...values, ...FIRST_PAGE})),
    nameFilter('application', 'Application', selection.application),
    nameFilter('system', 'System', selection.system),
    field('Where', input('where', selection.where, {placeholder: example, class: 'mono'}), 'wide'),
    h('button', {name: 'filter'}, 'Filter'),
    Object.keys(selection).length > 0 && h('a.button', {href: address(here().path)}, 'Clear'),
  );
}

export function exportDialog(selection, what, columns = []) {
  const command = h('div');
  const queryOf = (format, rates) => ({
    ...selection,
    format,
    normalized: format === 'csv' && rates ? true : null,
    columns: columns.join(','),
  });
  const format = select('format', [
    ['csv', 'CSV, a row for each run'],
    ['jsonl', 'JSON Lines, with regions and traces'],
  ]);
  const rates = checkbox('Counters as rates per cycle', 'rates', false);
  const chosen = () => queryOf(format.value, rates.control.checked);
  const onchange = () => {
    rates.hidden = format.value !== 'csv';
    fill(command, curlLine(`-o runs.${format.value}`, `${API}/runs${queryText(chosen())}`));
  };
  onchange();
  dialog(
    `Export ${what}`,
    'Download',
    () => download(`runs.${format.value}`, '/runs', chosen()),
    h('div.stack', {onchange}, field('Format', format), rates),
    note('For a very large selection, use curl:'),
    command,
  );
}

export const noMatch = () => empty('No run matches', h('p', 'Loosen the filters above.'));

/** The view around `body`. Counting a million runs takes longer than listing a page, so the count comes later. */
export function selectionPage({query, me}, body, {columns, tools} = {}) {
  const selection = selectionOf(query),
    filtered = Object.keys(selection).length > 0;
  const total = h('span', 'Counting…');
  let what = 'the whole selection';
  countRuns(selection).then(
    (amount) => {
      what = `all ${plural(amount, 'run')}`;
      fill(total, `${plural(amount, 'run')} ${filtered ? 'selected' : 'stored'}`);
    },
    () => fill(total, 'Not counted'),
  );
  const tab = (name, path) =>
    h(
      'a',
      {href: amended(FIRST_PAGE, path), 'aria-current': (path === '/plot') === (here().path === '/plot') && 'page'},
      name,
    );
  const fit = () => fitDialog({select: filtered ? selection : {where: 'id > 0'}}, what, selection.application);
  return [
    heading(
      'Runs',
      total,
      h('button', {onclick: () => exportDialog(selection, what, columns)}, 'Export all…'),
      mayWrite(me) && h('button.primary', {onclick: fit}, 'Fit a model to all…'),
    ),
    h(
      'section.card',
      filters(selection),
      h('div.tabs', h('nav', {'aria-label': 'Form'}, tab('Table', '/runs'), tab('Plot', '/plot')), tools),
      body,
    ),
  ];
}
