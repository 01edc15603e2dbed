// Builds elements. Data only ever becomes a text node or an attribute's value.

/**
 * Shows control and direction-changing characters instead of obeying them.
 * @param {string} text
 */
function printable(text) {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "\ufffd");
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
function append(parent, content) {
  if (Array.isArray(content)) content.forEach((child) => append(parent, child));
  else if (content instanceof Node) parent.append(content);
  else if (content || content === 0) parent.append(printable(String(content)));
}

/**
 * @param {Element} parent
 * @param {Content[]} content
 */
function fill(parent, ...content) {
  parent.replaceChildren();
  append(parent, content);
}

/**
 * An attribute that is a function listens to the event of that name.
 * @param {string} selector A tag and its classes, as in "p.hint.wide".
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function elementWith(selector, attributes, ...content) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, String(value));
  }
  append(node, content);
  return node;
}

/**
 * @param {string} selector
 * @param {Content[]} content
 */
function element(selector, ...content) {
  return elementWith(selector, {}, content);
}

/** @param {Attributes} attributes */
function inputWith(attributes) {
  return /** @type {HTMLInputElement} */ (
    elementWith("input", { autocomplete: "off", ...attributes }));
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Content} hint
 * @param {Content[]} content
 */
function section(id, title, hint, ...content) {
  const heading = element("header", element("h2", title), element("p.hint", hint));
  return elementWith("section.card", { id, tabindex: -1 }, heading, content);
}

const medium = { isPaper: false };

/**
 * How many items of a list to draw. On paper nobody can ask for more.
 * @param {number} count
 */
function atMost(count) {
  return medium.isPaper ? Number.MAX_SAFE_INTEGER : count;
}

/**
 * A list that starts short and grows when asked, so that a large class stays quick.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T, index: number) => Content} render
 */
function growing(list, items, first, render) {
  let shown = 0;
  const more = elementWith("button.more", { click: showMore });
  function showMore() {
    const next = shown;
    show(100);
    const item = /** @type {HTMLElement} */ (list.children[next]);
    item.tabIndex = item.matches("button") ? 0 : -1;
    item.focus();
  }
  /** @param {number} count */
  function show(count) {
    append(list, items.slice(shown, shown + count).map((item, i) => render(item, shown + i)));
    shown = Math.min(items.length, shown + count);
    more.hidden = shown === items.length;
    fill(more, `Show more (${counted(items.length - shown)} left)`);
  }
  show(atMost(first));
  return [list, more];
}

/**
 * @param {{name: string, label: Content, current: boolean, click: () => void}[]} choices
 */
function tabs(choices) {
  return element("div.tabs", choices.map(({ name, label, current, click }) =>
    elementWith("button", { name, click, "aria-current": current }, label)));
}

/** @param {number} fraction */
function percent(fraction) {
  return `${(100 * fraction).toFixed(3)}%`;
}
