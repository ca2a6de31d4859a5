// One run: its configuration, power and energy, trace, counters, regions and derived metrics.
import {address, redraw, remember} from '../lib/address.js';
import {change, download, get, getAll} from '../lib/api.js';
import {plot} from '../lib/chart.js';
import {h} from '../lib/dom.js';
import {DOMAINS, FIELDS, textOf, title} from '../lib/fields.js';
import {count, known, number, plural, quantity} from '../lib/format.js';
import {action, dialog, field, input, select} from '../lib/forms.js';
import {bar, card, facts, heading, note, notice, slot, tile, warnings} from '../lib/parts.js';
import {mayChange} from '../lib/session.js';
import {column, numbers, table} from '../lib/table.js';

const TRACE_POINTS_MAX = 4000;
const SCOPES = {total: 'all ranks together', per_node: 'one node', per_processor: 'one processor'};
const MODES = {user: 'user time only', all: 'user and kernel time'};

const domainsOf = (runs) => Object.keys(DOMAINS).filter((key) => runs.some((run) => known(run[`power_${key}`])));

function tiles(run) {
  const [domain] = domainsOf([run]), ipc = run.normalized?.rates.PAPI_TOT_INS;
  const energy = run[`job_energy_${domain}`] ?? run[`node_energy_${domain}`];
  return h('div.tiles',
    known(run.runtime) && tile('Runtime', quantity(run.runtime, 's')),
    domain && tile(`${DOMAINS[domain]} power per node`, quantity(run[`power_${domain}`], 'W')),
    known(energy) && tile(`${DOMAINS[domain]} energy ${known(run.nodes) ? 'of the job' : 'per node'}`, quantity(energy, 'J')),
    known(ipc) && tile('Instructions per cycle', number(ipc)));
}

function configuration(run) {
  const names = [...FIELDS].filter(([name, {per}]) => !per && name !== 'runtime' && known(run[name]));
  return card('Configuration', facts([
    ...names.map(([name]) => [title(name), textOf(run, name)]),
    ...Object.entries(run.parameters).map(([name, value]) => [`Parameter ${name}`, String(value)]),
    ...Object.entries(run.tags).map(([name, value]) => [`Tag ${name}`, value]),
  ]));
}

function power(run) {
  const domains = domainsOf([run]), most = Math.max(...domains.map((key) => run[`power_${key}`]));
  return card('Power and energy', domains.length === 0 ? note('No power was measured for the run as a whole.') : [
    table('Power and energy', [
      column('Component', (key) => DOMAINS[key]),
      column('', (key) => bar(run[`power_${key}`] / most), 'wide'),
      numbers('Mean power', 'per node', (key) => quantity(run[`power_${key}`], 'W')),
      numbers('Energy', 'per node', (key) => quantity(run[`node_energy_${key}`], 'J')),
      numbers('Energy', 'whole job', (key) => quantity(run[`job_energy_${key}`], 'J')),
    ], domains),
    !known(run.nodes) && note('The job\'s energy needs the number of nodes, which this run does not give.'),
  ]);
}

/** Keeps the lowest and the highest sample of each stretch, so that no spike is lost. */
function thinned({seconds, watts}) {
  const stretch = Math.ceil(2 * seconds.length / TRACE_POINTS_MAX), kept = [];
  for (let from = 0; from < seconds.length; from += stretch) {
    let low = from, high = from;
    for (let at = from; at < Math.min(from + stretch, seconds.length); at++) {
      if (watts[at] < watts[low]) low = at;
      if (watts[at] >= watts[high]) high = at;
    }
    kept.push(...new Set([Math.min(low, high), Math.max(low, high)]));
  }
  return (stretch > 2 ? kept : [...seconds.keys()]).map((at) => ({x: seconds[at], y: watts[at]}));
}

async function traces(run) {
  const {items} = await get(`/runs/${run.id}/traces`);
  const series = items.map((trace, index) => ({
    label: [DOMAINS[trace.domain], trace.source].filter(Boolean).join(', '), mark: 'line', colour: index % 8, data: thinned(trace),
  }));
  return items.length > 0 && card('Power over time',
    plot({x: {title: 'Time (s)'}, y: {title: 'Power (W/node)', zero: true}, series}),
    items.some(({seconds}) => seconds.length > TRACE_POINTS_MAX)
      && note(`Thinned to at most ${count(TRACE_POINTS_MAX)} samples a trace: the lowest and highest of each stretch.`));
}

async function counters(run) {
  const entries = Object.entries(run.counters), {normalized} = run;
  if (entries.length === 0) return note('No counters were measured for the run as a whole.');
  const descriptions = new Map((await getAll('/counters')).map(({name, description}) => [name, description]));
  const covered = [SCOPES[run.counter_scope], MODES[run.counter_mode]].filter(Boolean).join(', ');
  return [
    note(covered && `Counts cover ${covered}. `, normalized
      ? `Cycles per processor (scaling_factor): ${number(normalized.scaling_factor)}.`
      : 'Without PAPI_TOT_CYC there are no rates.',
    known(normalized?.nruntime) && ` Time per cycle (nruntime): ${quantity(normalized.nruntime, 's')}.`),
    table('Counters', [
      column('Event', ([name]) => [h('code', name), h('small', descriptions.get(name))], 'prose'),
      numbers('Count', 'events', ([, value]) => count(value)),
      numbers('Rate', 'per cycle', ([name]) => number(normalized?.rates[name])),
    ], entries),
  ];
}

function regions(run) {
  const longest = run.regions.reduce((most, {runtime}) => Math.max(most, runtime ?? 0), run.runtime ?? 0);
  const ipc = ({counters: {PAPI_TOT_INS: instructions, PAPI_TOT_CYC: cycles}}) =>
    (known(instructions) && cycles > 0 ? instructions / cycles : null);
  return run.regions.length > 0 && card('Regions', table('Regions', [
    column('Region', ({name, parent}) => [name, parent && h('small', `in ${parent}`)], 'prose'),
    numbers('Calls', null, ({calls}) => count(calls)),
    numbers('Runtime', 's', ({runtime}) => number(runtime)),
    column('', ({runtime}) => bar(runtime / longest), 'wide'),
    ...domainsOf(run.regions).map((key) => numbers(`${DOMAINS[key]} power`, 'W/node', (region) => number(region[`power_${key}`]))),
    numbers('Cycles', null, (region) => count(region.counters.PAPI_TOT_CYC)),
    numbers('Instructions', 'per cycle', (region) => number(ipc(region))),
  ], run.regions));
}

async function metricValues(run, catalog) {
  const items = await getAll(`/runs/${run.id}/derived-metrics`, {catalog});
  const remarks = ({description, instance, substitutes = {}, unmeasured}) => [
    description,
    known(instance) && `Instance ${instance}`,
    ...Object.entries(substitutes).map(([wanted, used]) => `${used} stands in for ${wanted}`),
    unmeasured && 'None of its events was measured',
  ].filter(Boolean).join('. ');
  return items.length === 0 ? note('This run\'s events allow none of this catalogue\'s metrics.') : [
    note(`${plural(items.length, 'metric')} that this run's events allow.`),
    table('Derived metrics', [
      column('Metric', (item) => [h('code', item.name), h('small', remarks(item))], 'prose'),
      numbers('Value', null, ({value}) => number(value)),
      column('Unit', ({unit}) => unit),
    ], items),
  ];
}

async function metrics(run, catalog) {
  const values = slot(() => metricValues(run, catalog));
  const onchange = ({target}) => {
    remember({catalog: target.value});
    values.load(() => metricValues(run, target.value));
  };
  const choices = (await getAll('/catalogs')).map(({name}) => [name, name]);
  return h('section.card', h('div.row.apart', h('h2', 'Derived metrics'),
    h('label.row.muted', 'Catalogue', select('catalog', choices, catalog, {onchange}))), values);
}

function exclusion(run) {
  const set = async (excluded) => {
    await change('PATCH', `/runs/${run.id}`, {excluded});
    redraw();
  };
  const askWhy = () => dialog(`Exclude run ${run.id}`, 'Exclude', ({reason}) => set(reason),
    h('p', 'It stays in lists and exports, and is left out of new training sets.'),
    field('Reason', input('reason', '', {required: true, pattern: '.*\\S.*', placeholder: 'The node was shared'})));
  return known(run.excluded) ? action('Include again', () => set(null)) : action('Exclude…', askWhy);
}

export async function runView({id, query, me}) {
  const run = await get(`/runs/${id}`);
  const {application, system} = run;
  return [
    heading(`Run ${run.id}`, h('a', {href: address('/runs', {application, system})}, `${application} on ${system}`),
      h('a.button', {href: address('/compare', {a: run.id})}, 'Compare with…'),
      action('Download JSON', () => download(`run-${run.id}.json`, `/runs/${run.id}`)),
      mayChange(me, run) && exclusion(run)),
    known(run.excluded) && notice('info', h('strong', 'Excluded from training sets: '), run.excluded),
    warnings(run.warnings),
    tiles(run),
    h('div.halves', configuration(run), power(run)),
    slot(() => traces(run)),
    regions(run),
    h('div.halves.ragged', card('Counters', slot(() => counters(run))), slot(() => metrics(run, query.get('catalog') ?? 'papi'))),
  ];
}
