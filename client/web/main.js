// The shell: theme and sign-in.
import {fill, h} from './lib/dom.js';
import {keepToken, takeTokenFromAddress, token} from './lib/session.js';

async function show() {
  const reply = await fetch('api/v1/me', {headers: token() ? {Authorization: `Bearer ${token()}`} : {}});
  const input = h('input', {type: 'password', required: true});
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    show();
  };
  fill(document.getElementById('view'), reply.ok
    ? h('p.card.narrow', `Signed in as ${(await reply.json()).name ?? 'a guest'}.`)
    : h('form.card.narrow', {onsubmit}, h('h1', 'Sign in'), h('label.field', h('span', 'Token'), input),
      h('div.row', h('button.primary', 'Sign in'))));
}

takeTokenFromAddress();
show();
