// Any field, metric or expression against another. A large selection is sampled, and the caption says so.
import {address, amended, go} from '../lib/address.js';
import {get, PAGE_MAX} from '../lib/api.js';
import {GREY, plot} from '../lib/chart.js';
import {h} from '../lib/dom.js';
import {computed, describe, FIELDS, spelled, textOf, title, valueOf, vocabulary} from '../lib/fields.js';
import {count, known, plural} from '../lib/format.js';
import {checkbox, controls, field, input, select, suggestions} from '../lib/forms.js';
import {empty, note, notice, slot} from '../lib/parts.js';
import {countRuns, noMatch, selectionOf, selectionPage} from './runs_selection.js';

const POINTS_MAX = 3000;
const GROUPINGS = ['application', 'system', 'version', 'input', 'nodes', 'num_mpi', 'num_omppn', 'frequency', 'owner'];

const narrowed = (selection, condition) => ({
  ...selection,
  where: selection.where ? `(${selection.where}) and ${condition}` : condition,
});

const has = (name) => `has(${spelled(name)})`;

/** Runs are uploaded in sweeps, and a fixed stride could skip whole settings. Steps of the golden ratio cannot. */
const evenShare = (share) => `id * 618034 % 1000003 < ${Math.ceil(1000003 * share)}`;

async function fetchRuns(selection, columns) {
  const runs = [];
  let cursor = null;
  do {
    const page = await get('/runs', {...selection, columns, cursor, limit: PAGE_MAX});
    runs.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && runs.length < POINTS_MAX);
  return runs;
}

async function sample(selection, names) {
  const columns = names.filter(computed).join(',');
  // Asked first as they were typed, so that an error's column number is one that the reader can find.
  const {total} = await get('/runs', {...selection, columns, count: true, limit: 1});
  const plottable = narrowed(selection, names.map(has).join(' and '));
  const complete = await countRuns(plottable);
  // The margin keeps an uneven spread of ids from filling the plot before the last runs are reached.
  const sampled = complete > POINTS_MAX;
  const drawn = sampled ? narrowed(plottable, evenShare(POINTS_MAX / (1.1 * complete))) : plottable;
  return {runs: await fetchRuns(drawn, columns), total, complete, sampled};
}

function seriesOf(runs, {x, y, by}) {
  const coordinate = (run, name) => (describe(name).text ? textOf(run, name) : valueOf(run, name));
  const points = (some) =>
    some.map((run) => ({
      x: coordinate(run, x),
      y: coordinate(run, y),
      label: `Run ${run.id}, ${run.application}`,
      href: address(`/runs/${run.id}`),
    }));
  const groups = new Map();
  for (const run of runs.filter(({excluded}) => !known(excluded))) {
    const key = by ? textOf(run, by) : 'Runs';
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(run);
  }
  const largest = [...groups].sort(([, a], [, b]) => b.length - a.length);
  const others = largest.splice(largest.length > GREY + 1 ? GREY : largest.length);
  largest.sort(([a], [b]) => a.localeCompare(b, 'en', {numeric: true}));
  const named = (key) => (by && !describe(by).text ? `${title(by)}: ${key}` : key);
  return [
    ...largest.map(([key, members], colour) => ({label: named(key), colour, data: points(members)})),
    {label: `${count(others.length)} others`, colour: GREY, data: points(others.flatMap(([, members]) => members))},
    {label: 'Excluded', mark: 'crosses', colour: GREY, data: points(runs.filter(({excluded}) => known(excluded)))},
  ].filter(({data}) => data.length > 0);
}

function caption({runs, total, complete, sampled}, drawn) {
  if (drawn === total) return note(`All ${plural(total, 'selected run')}. Click a point to open its run.`);
  return notice(
    'info',
    h('strong', `Showing ${count(drawn)} of ${plural(total, 'selected run')}.`),
    complete < total && ` ${count(total - complete)} lack one of the two values.`,
    sampled && ' This is a sample, spread evenly over their ids; narrow the selection to see every run.',
    drawn < runs.length && ` ${count(runs.length - drawn)} are not above 0, which a logarithmic axis cannot show.`,
  );
}

async function drawing(selection, choice, words) {
  const [found, {units}] = await Promise.all([sample(selection, [choice.x, choice.y]), words]);
  const isLog = (side) => choice[`log_${side}`] && !describe(choice[side]).text;
  const runs = found.runs.filter((run) => ['x', 'y'].every((side) => !isLog(side) || valueOf(run, choice[side]) > 0));
  if (found.total === 0) return noMatch();
  if (runs.length === 0) return [caption(found, 0), empty('Nothing to plot', h('p', 'Choose other axes.'))];
  const axis = (side, name = choice[side]) => ({
    title: title(name, units),
    log: isLog(side),
    labels: describe(name).text && [...new Set(runs.map((run) => textOf(run, name)))].sort(),
  });
  return [caption(found, runs.length), plot({x: axis('x'), y: axis('y'), series: seriesOf(runs, choice)}, 'large')];
}

/** Runtime against the first setting that varies, or else the first power against runtime. */
function usualAxes(runs) {
  const values = (name) => new Set(runs.map((run) => run[name]).filter(known));
  const oneCode = values('application').size === 1;
  const setting = oneCode && ['num_mpi', 'num_omppn', 'frequency'].find((name) => values(name).size > 1);
  const power = ['power_sys', 'power_cpu', 'power_gpu'].find((name) => values(name).size > 0);
  const by = values('system').size > 1 ? 'system' : 'application';
  return setting || !power ? {x: setting || 'processors', y: 'runtime', by} : {x: 'runtime', y: power, by};
}

export async function plotView(context) {
  const selection = selectionOf(context.query);
  // A fault in the selection is reported by the plot itself.
  const {items} = await get('/runs', {...selection, limit: 100}).catch(() => ({items: []}));
  const choice = {...usualAxes(items), ...Object.fromEntries(context.query)};
  const words = vocabulary(items);
  const axisField = (label, side) =>
    field(label, input(side, choice[side], {list: 'names', class: 'mono', required: true}), 'wide');
  const form = controls(
    (values) => go(amended({log_x: null, log_y: null, ...values})),
    axisField('X axis: a field, metric or expression', 'x'),
    checkbox('Log', 'log_x', Boolean(choice.log_x)),
    axisField('Y axis', 'y'),
    checkbox('Log', 'log_y', Boolean(choice.log_y)),
    field(
      'Colour by',
      select('by', [...GROUPINGS.map((name) => [name, describe(name).label]), ['none', 'Nothing']], choice.by),
    ),
    h('button', {name: 'draw'}, 'Draw'),
  );
  return selectionPage(context, [
    form,
    slot(async () => {
      const fields = [...FIELDS.keys()].map((name) => ({name, description: title(name)}));
      form.append(suggestions('names', [...fields, ...(await words).names]));
      return drawing(selection, {...choice, by: GROUPINGS.includes(choice.by) && choice.by}, words);
    }),
  ]);
}
