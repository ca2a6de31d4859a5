// One's own tokens: making, listing and revoking them.
import {address} from '../lib/address.js';
import {change, getAll} from '../lib/api.js';
import {h} from '../lib/dom.js';
import {moment} from '../lib/format.js';
import {action, dialog, field, input, select} from '../lib/forms.js';
import {badge, copyable, empty, heading, notice, slot} from '../lib/parts.js';
import {column, table} from '../lib/table.js';

const ROLES = [
  ['reader', 'Reader: reads and predicts'],
  ['writer', 'Writer: also uploads and fits'],
  ['admin', 'Admin: does everything'],
];
const LIFETIMES = [
  ['', 'Never'],
  [1, 'In a day'],
  [30, 'In 30 days'],
  [365, 'In a year'],
];
const DAY_MS = 24 * 3600 * 1000;

const nameOf = (token) => token.name ?? `Token ${token.id}`;

function newTokenDialog(me, made) {
  const roles = ROLES.slice(0, ROLES.findIndex(([role]) => role === me.role) + 1);
  const make = async ({name, role, days}) =>
    made(
      await change('POST', '/tokens', {
        name,
        role,
        expires_at: days ? new Date(Date.now() + days * DAY_MS).toISOString() : undefined,
      }),
    );
  dialog(
    'New token',
    'Make token',
    make,
    field('What it is for', input('name', '', {required: true, placeholder: 'Job scripts on theta'})),
    field('Role', select('role', roles, 'writer')),
    field('Expires', select('days', LIFETIMES)),
  );
}

function revokeButton(token, me, revoked) {
  return action(
    'Revoke…',
    () =>
      dialog(
        `Revoke ${nameOf(token)}`,
        'Revoke',
        () => change('DELETE', `/tokens/${token.id}`).then(revoked),
        h(
          'p',
          token.id === me.token_id
            ? 'You are signed in with it, and will be signed out.'
            : 'Whatever uses it will be refused.',
        ),
      ),
    'button.small.danger',
  );
}

export function tokensView({me}) {
  if (!me.name) return empty('Guests have no tokens', h('a', {href: address('/sign-in')}, 'Sign in'));
  const secret = slot(),
    list = slot();
  const refresh = () =>
    list.load(async () =>
      table(
        'Tokens',
        [
          column('Name', (token) => [nameOf(token), token.id === me.token_id && badge('in use here')], 'prose'),
          column('Role', ({role}) => role),
          column('Made', (token) => moment(token.created_at)),
          column('Last used', (token) => moment(token.last_used_at)),
          column('Expires', (token) => (token.expires_at ? moment(token.expires_at) : 'Never')),
          column('', (token) => revokeButton(token, me, refresh), 'fit'),
        ],
        await getAll('/tokens'),
      ),
    );
  const made = (token) => {
    secret.load(() =>
      notice('good', h('p', h('strong', nameOf(token)), ' is shown only now. Copy it.'), copyable(token.token)),
    );
    refresh();
  };
  refresh();
  return [
    heading(
      'Your tokens',
      'Give each script or machine its own, so that you can revoke it alone.',
      action('New token…', () => newTokenDialog(me, made), 'button.primary'),
    ),
    secret,
    h('section.card', list),
  ];
}
