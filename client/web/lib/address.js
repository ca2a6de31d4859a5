// A view's state lives in the fragment, as #/runs?application=lulesh, so that it can be bookmarked and sent.
import {queryText} from './api.js';

export const address = (path, query = {}) => `#${path}${queryText(query)}`;

export function here() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return {path, query: new URLSearchParams(query)};
}

/** This view's address with some of its query replaced; null removes a name. */
export function amended(changes, path = here().path) {
  const {query} = here();
  return address(path, {
    ...Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)])),
    ...changes,
  });
}

export const redraw = () => dispatchEvent(new Event('hashchange'));

export function go(target) {
  if (target === location.hash) redraw();
  else location.hash = target;
}

/** Records state that is already on screen, without drawing again or adding to the history. */
export const remember = (changes) => history.replaceState(null, '', amended(changes));
