// Labelled controls, forms and dialogs.
import {fill, h} from './dom.js';
import {failure} from './parts.js';

export const field = (label, control, kind = 'plain') => h(`label.field.${kind}`, h('span', label), control);

export const input = (name, value, more = {}) =>
  h('input', {name, value, autocomplete: 'off', spellcheck: 'false', ...more});

export const numberInput = (name, value, more = {}) => input(name, value, {type: 'number', step: 'any', ...more});

export const checkbox = (label, name, checked, value = 'true') =>
  h('label.check', h('input', {type: 'checkbox', name, value, checked}), label);

/** `choices` are [value, label] pairs. */
export const options = (choices, chosen) =>
  choices.map(([value, label]) => h('option', {value, selected: String(value) === String(chosen ?? '')}, label));

export const select = (name, choices, chosen, more = {}) => h('select', {name, ...more}, options(choices, chosen));

export const suggestions = (id, names) =>
  h(
    'datalist',
    {id},
    names.map(({name, description}) => h('option', {value: name}, description)),
  );

export const valuesOf = (element) =>
  Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, value.trim()]));

/** Calls `submit(values, form)` on Enter or its button. */
export function form(selector, submit, ...content) {
  const element = h(`form.${selector}`, content);
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    submit(valuesOf(element), element);
  });
  return element;
}

/** A form that is also submitted by any choice from a list or a box. */
export function controls(submit, ...content) {
  const element = form('controls', submit, content);
  element.addEventListener(
    'change',
    ({target}) => target.matches('select, [type=checkbox]') && element.requestSubmit(),
  );
  return element;
}

function openDialog(title, content) {
  const element = h('dialog', {'aria-label': title, onclose: () => element.remove()}, content);
  document.body.append(element);
  element.showModal();
  return element;
}

/** Asks, then awaits `act(values, form)`. An error is shown in the dialog, which keeps what was typed. */
export function dialog(title, verb, act, ...content) {
  const problem = h('div.stack');
  const confirm = h('button.primary', verb);
  const submit = async (...args) => {
    confirm.disabled = true;
    fill(problem);
    try {
      await act(...args);
      element.close();
    } catch (error) {
      fill(problem, failure(error));
      confirm.disabled = false;
    }
  };
  const element = openDialog(
    title,
    form(
      'stack',
      submit,
      h('h2', title),
      content,
      problem,
      h('div.row.end', h('button', {type: 'button', onclick: () => element.close()}, 'Cancel'), confirm),
    ),
  );
}

export function tell(title, ...content) {
  openDialog(
    title,
    h('form.stack', {method: 'dialog'}, h('h2', title), content, h('div.row.end', h('button', 'Close'))),
  );
}

/** A button that cannot be pressed twice at once, and reports its failure. */
export function action(label, act, selector = 'button') {
  const button = h(selector, {type: 'button'}, label);
  button.addEventListener('click', async () => {
    if (button.hasAttribute('aria-busy')) return;
    button.setAttribute('aria-busy', 'true');
    try {
      await act();
    } catch (error) {
      if (error.name !== 'AbortError') tell(`${label} failed`, failure(error));
    }
    button.removeAttribute('aria-busy');
  });
  return button;
}
