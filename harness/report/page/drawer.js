// The panel over the page.

function drawer() {
  return /** @type {HTMLDialogElement} */ (byId("drawer"));
}

/** @param {Content} content */
function showDrawer(content) {
  keepingFocus(() => fill(drawer(), content));
  drawer().scrollTo(0, 0);
  if (drawer().open) return;
  drawer().showModal();
  drawer().focus();
}

/**
 * @param {string} title
 * @param {Content} hint
 * @param {Content[]} buttons
 */
function drawerHeading(title, hint, ...buttons) {
  return element("header", element("div", element("h2", title), element("p.hint", hint)), buttons,
    elementWith("button.plain", { click: () => go(NOTHING_OPEN) }, "Close"));
}

/** Escape closes it, and so does a click beside it, but not a selection that ends there. */
function listenToDrawer() {
  let pressedBeside = false;
  drawer().addEventListener("mousedown", (event) => {
    pressedBeside = event.clientX < drawer().getBoundingClientRect().left;
  });
  drawer().addEventListener("click", (event) => {
    if (pressedBeside && event.target === drawer()) go(NOTHING_OPEN);
  });
  drawer().addEventListener("close", () => {
    if (!drawer().open && readAddress().student) go(NOTHING_OPEN);
  });
}
