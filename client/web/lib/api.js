// Requests to the public API. Paths are relative, so the page also works under a proxy's prefix.
import {h} from './dom.js';
import {token} from './session.js';

export const API = new URL('api/v1', document.baseURI).href;
export const PAGE_MAX = 1000;

export class ApiError extends Error {
  constructor(status, {message, details = [], request_id: requestId}) {
    super(message);
    Object.assign(this, {status, details, requestId});
  }
}

let viewing = new AbortController();

/** Abandons the reads of the view that is being left. What it was storing goes on. */
export function leaveView() {
  viewing.abort();
  viewing = new AbortController();
}

export const viewSignal = () => viewing.signal;

/** Leaves out what is empty, and repeats the name for each item of an array. */
export function queryText(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const text = new URLSearchParams(pairs.filter(([, value]) => (value ?? '') !== '')).toString();
  return text && `?${text}`;
}

async function request(method, route, query, body, signal) {
  const reply = await fetch(API + route + queryText(query), {
    method,
    signal,
    headers: token() ? {Authorization: `Bearer ${token()}`} : {},
    body: body instanceof FormData ? body : JSON.stringify(body),
  }).catch((error) => {
    if (error.name === 'AbortError') throw error;
    throw new ApiError(0, {
      message:
        body instanceof FormData
          ? 'The upload did not arrive: the server is out of reach, or a file has changed since it was chosen.'
          : 'The server cannot be reached.',
    });
  });
  if (reply.ok) return reply;
  // A proxy's error page is not JSON.
  const {error} = await reply.json().catch(() => ({}));
  throw new ApiError(reply.status, error ?? {message: `The server answered ${reply.status} ${reply.statusText}.`});
}

const json = async (...args) => (await request(...args)).json();

export const get = (route, query = {}) => json('GET', route, query, undefined, viewing.signal);

/** A POST that stores nothing. */
export const ask = (route, body, query = {}) => json('POST', route, query, body, viewing.signal);

export const change = (method, route, body, query = {}) => json(method, route, query, body);

/** The items of every page of a list. */
export async function getAll(route, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(route, {...query, limit: PAGE_MAX, cursor});
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** A link cannot carry the token, so the reply is fetched and then saved. */
export async function download(name, route, query = {}) {
  const href = URL.createObjectURL(await (await request('GET', route, query)).blob());
  h('a', {href, download: name}).click();
  URL.revokeObjectURL(href);
}
