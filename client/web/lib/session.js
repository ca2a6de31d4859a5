// Who is signed in. A token lasts as long as the tab, unless its owner asks the browser to keep it.

const KEY = 'joulebook.token';

export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

export function keepToken(value, lasting = false) {
  (lasting ? localStorage : sessionStorage).setItem(KEY, value);
}

/** Moves a token from `#token=...` into the session, and out of the address bar and the tab's history. */
export function takeTokenFromAddress() {
  if (!location.hash.startsWith('#token=')) return false;
  keepToken(new URLSearchParams(location.hash.slice(1)).get('token'));
  history.replaceState(null, '', location.pathname);
  return true;
}

export const mayWrite = (me) => me.role !== 'reader';

/** Only decides which buttons to show: the server checks again. */
export const mayChange = (me, {owner}) => me.role === 'admin' || (mayWrite(me) && owner === me.name);
