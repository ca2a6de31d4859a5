// Keeps part of a view up to date while jobs are at work.
import {viewSignal} from './api.js';
import {fill, h} from './dom.js';
import {failure} from './parts.js';

const INTERVAL_MS = 500;

/** Shows `draw(state)`, and reads the state again for as long as `busy(state)` holds and the view is open. */
export function watch(first, read, busy, draw) {
  const element = h('div.stack', draw(first)),
    signal = viewSignal();
  const follow = async (state) => {
    while (busy(state)) {
      await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
      signal.throwIfAborted();
      const earlier = JSON.stringify(state);
      state = await read();
      if (JSON.stringify(state) === earlier) continue;
      const focused = element.contains(document.activeElement) && document.activeElement.getAttribute('name');
      fill(element, draw(state));
      if (focused) element.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus();
    }
  };
  follow(first).catch((error) => element.prepend(failure(error) ?? ''));
  return element;
}
