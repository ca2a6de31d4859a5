// The pieces that views are made of, and their loading, empty and error states.
import {address, redraw} from './address.js';
import {ApiError} from './api.js';
import {fill, h} from './dom.js';
import {percent, sentence} from './format.js';

export const heading = (title, subtitle, ...actions) =>
  h('header.heading', h('div', h('h1', title), subtitle && h('p.muted', subtitle)), h('div.row', actions));

export const card = (title, ...content) => h('section.card', h('h2', title), content);

export const note = (...content) => h('p.note', content);

export const empty = (title, ...content) => h('div.empty', h('h2', title), content);

/** `tone` is info, good, warn or bad. */
export const badge = (text, tone = 'info', title = null) => h(`span.badge.${tone}`, {title}, text);

export const notice = (tone, ...content) =>
  h(`div.notice.${tone}`, {role: tone === 'bad' ? 'alert' : 'status'}, content);

export const runLink = (id, text = id) => h('a', {href: address(`/runs/${id}`)}, text);

export function warnings(list) {
  const items = (list ?? []).map(({code, message}) => h('li', h('code', code), ' ', sentence(message)));
  return items.length > 0 && notice('warn', h('ul', items));
}

export const tile = (label, value, ...more) =>
  h(
    'div.tile',
    h('span.muted', label),
    h('strong', value),
    more.map((line) => line && h('span.note', line)),
  );

/** From [term, text] pairs. */
export const facts = (pairs) =>
  h(
    'dl.facts',
    pairs.map(([term, text]) => h('div', {class: text.length > 40 && 'long'}, h('dt', term), h('dd', text))),
  );

function span(from, to, tone) {
  const part = h(`span.${tone}`);
  part.style.left = `${100 * Math.min(from, to)}%`;
  part.style.width = `${100 * Math.abs(to - from)}%`;
  return h('span.bar', {'aria-hidden': 'true'}, part);
}

/** Bars only repeat a number that stands beside them. */
export const bar = (share, tone = 'info') => span(0, Math.min(share || 0, 1), tone);

/** Grows to either side of the middle; `share` is from -1 to 1. */
export function swing(share, tone) {
  const element = span(0.5, 0.5 + Math.max(-1, Math.min(share || 0, 1)) / 2, tone);
  element.classList.add('swing');
  return element;
}

/** For time, power and energy, where less is better. */
export const toneOfChange = (value) => (value < 0 && 'good') || (value > 0 && 'bad') || 'plain';

export const unfinished = (job) => job.status === 'queued' || job.status === 'running';

export function status(job) {
  const tone = {done: 'good', failed: 'bad', cancelled: 'plain'}[job.status];
  return badge(job.status === 'running' ? `running, ${percent(100 * job.progress)}` : job.status, tone);
}

export function failure(error) {
  if (error.name === 'AbortError') return null;
  if (!(error instanceof ApiError)) reportError(error);
  const passing = error.status === 0 || error.status >= 500;
  return notice(
    'bad',
    h('p', sentence(error.message)),
    error.status >= 500 && error.requestId && note(`The server's log has it as request ${error.requestId}.`),
    (passing || error.status === 401) &&
      h('button.small', {type: 'button', onclick: redraw}, passing ? 'Load the page again' : 'Sign in again'),
  );
}

export const loading = () => h('p.loading', {role: 'status'}, 'Loading…');

/** A place that shows the result of the latest `load(produce)`. What it showed before is dimmed meanwhile. */
export function slot(produce) {
  const element = h('div.stack');
  let latest = 0;
  element.load = async (producer) => {
    const turn = ++latest;
    element.setAttribute('aria-busy', 'true');
    if (!element.hasChildNodes()) fill(element, loading());
    const content = await Promise.resolve().then(producer).catch(failure);
    if (turn !== latest) return;
    fill(element, content).removeAttribute('aria-busy');
  };
  if (produce) element.load(produce);
  return element;
}

/** Text to copy. The clipboard needs HTTPS or localhost; elsewhere the button selects the text. */
export function copyable(text) {
  const block = h('pre', text);
  const onclick = async ({target}) => {
    getSelection().selectAllChildren(block);
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    target.textContent = copied ? 'Copied' : 'Press Ctrl+C';
  };
  return h('div.copyable', block, h('button.small', {type: 'button', onclick}, 'Copy'));
}

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The token is named and not shown, since the page may be on a projector. */
export const curlLine = (options, url) =>
  copyable(`curl -H "Authorization: Bearer $JOULEBOOK_TOKEN" ${options} ${shellQuoted(url)}`);
