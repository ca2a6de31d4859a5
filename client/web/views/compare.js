// Two runs, or two sets of runs, side by side.
import {address, go} from '../lib/address.js';
import {ask, get} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {configurationText, describe, FIELDS, textOf, title} from '../lib/fields.js';
import {change, known, NONE, number, plural, quantity} from '../lib/format.js';
import {controls, field, input} from '../lib/forms.js';
import {badge, card, empty, heading, note, runLink, slot, swing, toneOfChange, warnings} from '../lib/parts.js';
import {column, numbers, table} from '../lib/table.js';

const sideOf = (text) => (/^\d[\d\s,]*$/.test(text) ? text.match(/\d+/g).map(Number) : {where: text});

/** Rows are [label, change, unit]. `judged` colours a fall as good, which suits costs and not rates. */
function changes(label, rows, reply, judged) {
  const most = rows.reduce((largest, [, each]) => Math.max(largest, Math.abs(each.change_percent ?? 0)), 10);
  const tone = ({change_percent: value, significant}) => (significant === false && 'plain') || (judged ? toneOfChange(value) : 'info');
  const mean = (side) => numbers(side.toUpperCase(), reply[side].run_count > 1 && 'mean', ([, each, unit]) => [
    unit ? quantity(each[side]?.mean, unit) : number(each[side]?.mean),
    judged === 'whole' && each[side] && each[side].count < reply[side].run_count
      && h('small', `${each[side].count} of ${plural(reply[side].run_count, 'run')}`),
  ]);
  const repeated = rows.some(([, {significant}]) => known(significant));
  return table(label, [
    column(label, ([name]) => name, 'prose'), mean('a'), mean('b'),
    numbers('Change', 'A to B', ([, each]) => change(each.change_percent)),
    column('', ([, each]) => swing(each.change_percent / Math.min(most, 100), tone(each)), 'wide'),
    ...repeated ? [
      numbers(`${100 * reply.confidence}% interval`, null, ([, {low, high}]) => (known(low) ? `${change(low)} to ${change(high)}` : NONE)),
      column('', ([, {significant}]) => known(significant) && badge(significant ? 'beyond noise' : 'within noise', significant ? 'info' : 'plain')),
    ] : [],
  ], rows);
}

const costRows = (profile) => Object.entries(profile.changes).map(([name, each]) => {
  const {label, unit, per} = describe(name);
  return [per ? `${label} per ${per}` : label, each, unit];
});

const partRows = (profiles, nameOf) => profiles.flatMap((profile) =>
  costRows(profile).map(([label, ...rest]) => [[nameOf(profile), h('small', label)], ...rest]));

async function differences(ids) {
  const runs = await Promise.all(ids.map((id) => get(`/runs/${id}`)));
  const fields = [...FIELDS].filter(([name, {per}]) => !per && !/^(runtime|upload)/.test(name))
    .map(([name]) => [title(name), ...runs.map((run) => textOf(run, name))]);
  const named = (group, noun) => [...new Set(runs.flatMap((run) => Object.keys(run[group])))]
    .map((name) => [`${noun} ${name}`, ...runs.map((run) => (Object.hasOwn(run[group], name) ? run[group][name] : NONE))]);
  const rows = [...fields, ...named('parameters', 'Parameter'), ...named('tags', 'Tag')].filter(([, a, b]) => a !== b);
  return card('What differs in their configuration', rows.length === 0 ? note('Nothing: they are repeats.') : table('Differences', [
    column('Field', ([name]) => name),
    ...ids.map((id, side) => column(['AB'[side], ': ', runLink(id, `run ${id}`)], (row) => row[side + 1], 'prose')),
  ], rows));
}

async function comparison(a, b) {
  const reply = await ask('/compare', {a, b});
  const size = ({run_count: runs, excluded_count: left}) => plural(runs, 'run') + (left ? ` (and ${left} excluded, left out)` : '');
  const section = (name, label, rows, judged) => rows.length > 0 && card(name, changes(label, rows, reply, judged));
  const rates = Object.entries(reply.rates).map(([name, each]) => [h('code', name), each])
    .sort(([, x], [, y]) => Math.abs(y.change_percent ?? 0) - Math.abs(x.change_percent ?? 0));
  return [
    warnings(reply.warnings),
    a.length === 1 && b.length === 1 ? await differences([...a, ...b]) : h('p', `A is ${size(reply.a)}; B is ${size(reply.b)}.`),
    section('Time, power and energy', 'Quantity', costRows(reply), 'whole'),
    section('By configuration', 'Configuration', partRows(reply.configurations, (each) => configurationText(each.configuration)), 'part'),
    section('By region', 'Region', partRows(reply.regions, ({name, parent}) => (parent ? `${name} in ${parent}` : name)), 'part'),
    section('Counters, in events per cycle', 'Event', rates),
  ];
}

export function compareView({query}) {
  const [a, b] = [query.get('a'), query.get('b')];
  const side = (name, value, placeholder, autofocus) =>
    field(name.toUpperCase(), input(name, value, {placeholder, autofocus, required: true, class: 'mono'}), 'wide');
  return [
    heading('Compare', 'A side is a run\'s id, several ids, or an expression. With repeats, a change gets an interval.'),
    h('section.card', controls((values) => go(address('/compare', values)),
      side('a', a, '12, 13, 14', !a), side('b', b, 'application == \'lulesh\' and version == \'1.1\'', Boolean(a) && !b),
      h('button.primary', {name: 'compare'}, 'Compare'))),
    a && b ? slot(() => comparison(sideOf(a), sideOf(b)))
      : empty('Choose both sides', h('p', 'Or tick two ', h('a', {href: address('/runs')}, 'runs'), ' in the table.')),
  ];
}
