// Builds elements. Strings only ever become text nodes or attribute values, so users' text is never markup.

const present = (child) => child !== null && child !== undefined && child !== false && child !== '';
const flatten = (children) => children.flat(Infinity).filter(present);

/** h('p.muted', {title: 'x', onclick}, 'text', [more]): attributes are optional; absent children are skipped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, '');
    else if (present(value) || value === '') element.setAttribute(name, value);
  }
  element.append(...flatten(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
  return element;
}
