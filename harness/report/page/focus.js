// Keeps the keyboard and the mouse on the same control while the page is redrawn under them.

/** @param {Element} node */
function areaOf(node) {
  return (node.closest("[id]") || document.body).id;
}

/**
 * What stays the same when a control is drawn again. One whose text changes has a name.
 * @param {Element} control
 */
function identityOf(control) {
  return `${areaOf(control)} ${control.getAttribute("name") || control.textContent}`;
}

/**
 * If the focused control is gone afterwards, its section takes the focus.
 * @param {() => void} redraw
 */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  if (!focused || focused === document.body) return redraw();
  const area = areaOf(focused), identity = identityOf(focused);
  redraw();
  if (document.activeElement !== document.body) return;
  const controls = document.querySelectorAll(":enabled");
  const again = [...controls].find((control) => identityOf(control) === identity);
  (/** @type {HTMLElement} */ (again) || byId(area) || byId("page")).focus({ preventScroll: true });
}

/** The second half of a double click must not act on what the first half put under the mouse. */
function ignoreStrayClicks() {
  let first = "";
  /** @param {MouseEvent} event */
  function screen(event) {
    const target = /** @type {Element} */ (event.target);
    const control = target.closest("button, tr");
    const identity = control ? identityOf(control) : areaOf(target);
    if (event.detail <= 1) {
      first = identity;
    } else if (identity !== first) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  document.addEventListener("mousedown", screen, true);
  document.addEventListener("click", screen, true);
}
