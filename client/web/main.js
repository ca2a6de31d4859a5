// The shell: finds the view that the address names, and shows it to whoever is signed in.
import {address, go, here, redraw} from './lib/address.js';
import {get, leaveView, viewSignal} from './lib/api.js';
import {fill, h} from './lib/dom.js';
import {empty, failure, loading} from './lib/parts.js';
import {forgetToken, mayWrite, takeTokenFromAddress, token} from './lib/session.js';
import {startTheme} from './lib/theme.js';
import {compareView} from './views/compare.js';
import {jobsView} from './views/jobs.js';
import {metricsView} from './views/metrics.js';
import {modelView} from './views/model.js';
import {modelsView} from './views/models.js';
import {runView} from './views/run.js';
import {plotView} from './views/runs_plot.js';
import {runsView} from './views/runs_table.js';
import {signInView} from './views/sign_in.js';
import {tokensView} from './views/tokens.js';
import {acceptDrops, uploadView} from './views/upload.js';

// A view takes {id, query, me} and resolves to its content.
const ROUTES = [
  [/^(?:\/|\/runs)?$/, 'Runs', runsView],
  [/^\/plot$/, 'Runs', plotView],
  [/^\/runs\/(\d+)$/, 'Runs', runView],
  [/^\/compare$/, 'Compare', compareView],
  [/^\/models$/, 'Models', modelsView],
  [/^\/models\/([^/]+)$/, 'Models', modelView],
  [/^\/metrics$/, 'Metrics', metricsView],
  [/^\/jobs$/, 'Jobs', jobsView],
  [/^\/upload$/, 'Upload', uploadView],
  [/^\/tokens$/, 'Tokens', tokensView],
  [/^\/sign-in$/, null, signInView],
  [/^/, null, () => empty('There is no such page', h('a', {href: address('/runs')}, 'Go to the runs'))],
];

const main = document.getElementById('view');
let shownPath = null;

function signOut() {
  forgetToken();
  // A reload also drops what the views remember, such as ticked runs and chosen files.
  location.reload();
}

function showBar(me, current) {
  const sections = me
    ? ['Runs', 'Models', 'Compare', 'Metrics', 'Jobs', mayWrite(me) && 'Upload', me.name && 'Tokens']
    : [];
  fill(
    document.getElementById('sections'),
    sections
      .filter(Boolean)
      .map((name) =>
        h('a', {href: address(`/${name.toLowerCase()}`), 'aria-current': name === current && 'page'}, name),
      ),
  );
  fill(
    document.getElementById('account'),
    me &&
      (me.name
        ? [h('span', `${me.name} (${me.role})`), h('button.small', {onclick: signOut}, 'Sign out')]
        : h('button.small', {onclick: () => go(address('/sign-in'))}, 'Sign in')),
  );
}

async function content({path, query}) {
  const [pattern, section, view] = ROUTES.find(([candidate]) => candidate.test(path));
  try {
    const me = await get('/me');
    showBar(me, section);
    return await view({id: path.match(pattern)[1], query, me});
  } catch (error) {
    if (error.status !== 401) return failure(error);
    const refusal = token() && error;
    forgetToken();
    showBar(null);
    return signInView({refusal});
  }
}

async function show() {
  takeTokenFromAddress();
  leaveView();
  document.querySelectorAll('dialog').forEach((dialog) => dialog.close());
  const signal = viewSignal(),
    place = here(),
    moved = place.path !== shownPath;
  shownPath = place.path;
  main.setAttribute('aria-busy', 'true');
  if (moved) fill(main, loading());
  const shown = await content(place);
  if (signal.aborted) return;
  // Within one view, the keyboard stays on the control that was used.
  const focused = document.activeElement.getAttribute('name');
  fill(main, shown).removeAttribute('aria-busy');
  document.title = [main.querySelector('h1')?.textContent, 'Joulebook'].filter(Boolean).join(' · ');
  (main.querySelector(focused ? `[name="${CSS.escape(focused)}"]` : '[autofocus]') ?? main).focus({
    preventScroll: true,
  });
}

startTheme(document.getElementById('theme'));
acceptDrops();
document.getElementById('skip').addEventListener('click', () => main.focus());
addEventListener('hashchange', show);
redraw();
