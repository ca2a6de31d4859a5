// Signing in with a token. The address is kept, so a link leads to its view afterwards.
import {address, go, here, redraw} from '../lib/address.js';
import {h} from '../lib/dom.js';
import {sentence} from '../lib/format.js';
import {checkbox, field, form, input} from '../lib/forms.js';
import {copyable, note, notice} from '../lib/parts.js';
import {keepToken} from '../lib/session.js';

function signIn({token, lasting}) {
  keepToken(token, Boolean(lasting));
  if (here().path === '/sign-in') go(address('/runs'));
  else redraw();
}

export const signInView = ({refusal}) =>
  form(
    'card.narrow',
    signIn,
    h('h1', 'Sign in'),
    h('p.muted', 'Joulebook keeps your runs, and models what they cost in time, power and energy.'),
    refusal && notice('bad', `The token was refused: ${sentence(refusal.message)}`),
    field(
      'Token',
      input('token', '', {
        type: 'password',
        required: true,
        autofocus: true,
        pattern: '\\s*[!-~]+\\s*',
        title: 'One word of plain letters and digits',
      }),
    ),
    h('div.row.apart', checkbox('Stay signed in on this computer', 'lasting', false), h('button.primary', 'Sign in')),
    note('No token yet? An admin can give you one, or run this on the server:'),
    copyable('joulebookd token --user NAME --role writer'),
  );
