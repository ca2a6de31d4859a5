// Uploading: files are first tried with dry_run, and stored only when the reader has seen what they hold.
import {address, go} from '../lib/address.js';
import {API, ask, change} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {title} from '../lib/fields.js';
import {count, plural, sentence} from '../lib/format.js';
import {action, field, input, numberInput, select, valuesOf} from '../lib/forms.js';
import {card, curlLine, empty, heading, note, notice, slot, warnings} from '../lib/parts.js';
import {mayWrite} from '../lib/session.js';
import {numbers, table} from '../lib/table.js';
import {runColumn, usualColumns} from './runs_table.js';

const EXCERPT_BYTES_MAX = 16 << 20;
const LINE_SHOWN_MAX = 400;

let arriving = [];

function receive(files) {
  arriving = [...files];
  go(address('/upload'));
}

/** A file may be dropped on any view. */
export function acceptDrops() {
  addEventListener('dragover', (event) => event.dataTransfer.types.includes('Files') && event.preventDefault());
  addEventListener('drop', (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    receive(event.dataTransfer.files);
  });
}

const dropZone = (take) =>
  h(
    'label.drop',
    h('strong', 'Drop files here, or click to choose them'),
    h(
      'span.muted',
      'CSV, JSON, or the output of PAPI, perf, LIKWID, GEOPM, sacct or a power meter. ' +
        'Tool files dropped together make one run.',
    ),
    h('input', {
      type: 'file',
      multiple: true,
      onchange: ({target}) => {
        if (target.files.length > 0) take([...target.files]);
        // So that choosing the same file again, once corrected, counts as a change.
        target.value = '';
      },
    }),
  );

const fromTerminal = () =>
  card(
    'From a terminal or a job script',
    curlLine('--data-binary @runs.csv', `${API}/runs`),
    note('Set JOULEBOOK_TOKEN to your token. A table has a row for each run, such as:'),
    h(
      'pre',
      'application,system,num_mpi,runtime,power_sys,PAPI_TOT_CYC,PAPI_L2_TCM\nlulesh,theta,64,212.4,231,2.77e11,4.8e8',
    ),
  );

export const welcome = (me) => [
  heading(
    'No runs yet',
    mayWrite(me) ? 'Upload some, and then fit a model to them.' : "Uploading takes a writer's token.",
  ),
  mayWrite(me) && dropZone(receive),
  fromTerminal(),
];

function bodyOf(files) {
  const body = new FormData();
  for (const file of files) body.append('file', file);
  return body;
}

async function excerpt(file, line) {
  const lines = (await file.slice(0, EXCERPT_BYTES_MAX).text()).split(/\r\n?|\n/, line + 1);
  const shown = (text) => (text.length > LINE_SHOWN_MAX ? `${text.slice(0, LINE_SHOWN_MAX)}…` : text);
  const around = [...new Set([1, line - 1, line, line + 1])].filter((at) => lines[at - 1]);
  return (
    around.includes(line) &&
    h(
      'pre.excerpt',
      around.map((at) => h(at === line ? 'mark' : 'span', `${String(at).padStart(6)}  ${shown(lines[at - 1])}`)),
    )
  );
}

async function refusal(error, files) {
  if (!error.details?.length) throw error;
  const faults = await Promise.all(
    error.details.map(async ({file, line, field: name, message}) => {
      const source = files.length === 1 ? files[0] : files.find((each) => each.name === file);
      const place = [file, line && `line ${line}`].filter(Boolean).join(', ');
      return [
        h('p', place && h('strong', `${place}: `), sentence(message)),
        ['application', 'system'].includes(name) && h('p', `You can give the ${name} in the form above.`),
        source && line && (await excerpt(source, line)),
      ];
    }),
  );
  return notice('bad', h('h3', 'Nothing was stored'), faults);
}

const tally = ({created, duplicates}, verb) =>
  `${plural(created, 'new run')} ${verb}${duplicates > 0 ? `; ${count(duplicates)} already there` : ''}.`;

const stored = (reply) => [
  notice(
    'good',
    h('strong', tally(reply, 'stored')),
    ' ',
    h('a', {href: address('/runs', {where: `upload == ${reply.upload}`})}, 'Show the runs'),
  ),
  warnings(reply.warnings),
];

function preview(reply, store) {
  const runs = reply.preview,
    total = reply.created + reply.duplicates;
  return [
    h(
      'div.row.apart',
      h('strong', tally(reply, 'to store')),
      reply.created > 0 && action(`Store ${plural(reply.created, 'run')}`, store, 'button.primary'),
    ),
    warnings(reply.warnings),
    table(
      'Preview',
      [
        ...[...usualColumns(runs), 'visibility'].map((name) => runColumn(name)),
        numbers('Counters', null, (run) => Object.keys(run.counters).length),
        numbers('Regions', null, (run) => run.regions.length),
      ],
      runs,
    ),
    runs.length < total && note(`The first ${runs.length} of ${plural(total, 'run')}.`),
  ];
}

export function uploadView({me}) {
  let files = arriving.splice(0);
  if (!mayWrite(me)) return empty('This token only reads', h('p', "Uploading takes a writer's token."));
  const names = h('h2'),
    outcome = slot(),
    result = h('section.card', {hidden: true}, names, outcome);
  const check = () => {
    if (files.length === 0) return;
    const sent = files,
      given = valuesOf(defaults);
    const store = async () => {
      const reply = await change('POST', '/runs', bodyOf(sent), given);
      if (files === sent) files = [];
      outcome.load(() => stored(reply));
    };
    result.hidden = false;
    names.textContent = sent.length > 3 ? plural(sent.length, 'file') : sent.map(({name}) => name).join(', ');
    outcome.replaceChildren();
    outcome.load(() =>
      ask('/runs', bodyOf(sent), {...given, dry_run: true}).then(
        (reply) => preview(reply, store),
        (error) => refusal(error, sent),
      ),
    );
  };
  // Every edit checks again, so what is stored is always what the form and the preview show.
  const defaults = h(
    'form.controls',
    {onchange: check},
    ['application', 'system'].map((name) => field(title(name), input(name), 'wide')),
    ['nodes', 'num_mpi', 'num_omppn', 'frequency'].map((name) =>
      field(title(name), numberInput(name, '', {min: 0}), 'short'),
    ),
    field(
      'Seen by',
      select('visibility', [
        ['', 'The lab'],
        ['private', 'Me and admins'],
      ]),
    ),
  );
  check();
  return [
    heading('Upload', 'Nothing is stored until you have seen the preview. Sending a file twice is safe.'),
    dropZone((chosen) => {
      files = chosen;
      check();
    }),
    card('What the files leave out', defaults),
    result,
    fromTerminal(),
  ];
}
