// Draws the frames that page.py sends, confirms them, and reports the pointer and the keys.
const BUTTONS = [1, 3, 2, 4, 5]; // The browser numbers the middle button before the right one.
const HINT = "Ctrl+wheel zooms, Ctrl+drag pans, and a double click resets the view.";

function render({ model, el }) {
  el.innerHTML = `<div class="glcuda-screen"><div class="glcuda-box" tabindex="0" role="img"
    data-lm-suppress-shortcuts><canvas></canvas></div><div class="glcuda-label"></div></div>
    <pre class="glcuda-error"></pre>`;
  const [root, error] = el.children, [box, label] = root.children, canvas = box.firstChild;
  const context = canvas.getContext("2d", { alpha: false });
  const ended = new AbortController();
  const on = (target, name, handle) =>
    target.addEventListener(name, handle, { signal: ended.signal, passive: false });
  box.setAttribute("aria-label", model.get("title"));
  box.title = HINT;

  // A hidden picture confirms nothing, so the kernel stops sending.
  let drawn = 0, confirmed = 0, isInView = true;
  function confirm() {
    if (drawn > confirmed && isInView && !document.hidden)
      model.send({ type: "seen", index: (confirmed = drawn) });
  }
  const watcher = new IntersectionObserver((changes) => {
    isInView = changes.at(-1).isIntersecting;
    confirm();
  });
  on(document, "visibilitychange", confirm);

  async function receive(message, buffers) {
    if (message.type === "ping") return model.send({ type: "pong" });
    if (message.type === "label") return (label.textContent = message.text);
    const picture = await createImageBitmap(new Blob(buffers, { type: message.kind }));
    if (message.index > drawn) {
      if (!drawn || canvas.width !== picture.width || canvas.height !== picture.height) {
        [canvas.width, canvas.height] = [picture.width, picture.height];
        root.style.width ||= `${message.width}px`;
        root.classList.add("glcuda-live");
        watcher.observe(box);
        moveView(0, 0, 0);
      }
      context.drawImage(picture, 0, 0);
      drawn = message.index;
      confirm();
    }
    picture.close();
  }
  const showError = () => (error.textContent = model.get("error"));

  // The view's offset is in units of the box, so that it stays right when the box is resized.
  let zoom = 1, left = 0, top = 0;
  function moveView(factor, x, y, dx = 0, dy = 0) {
    const next = Math.min(Math.max(zoom * factor, 1), Math.max(canvas.width / 8, 1));
    const moved = (edge, at, by) =>
      Math.min(Math.max(at - ((at - edge) * next) / zoom + by, 1 - next), 0);
    [left, top, zoom] = [moved(left, x, dx), moved(top, y, dy), next];
    canvas.style.transform = `translate(${100 * left}%, ${100 * top}%) scale(${zoom})`;
    canvas.style.imageRendering = zoom * box.clientWidth > canvas.width ? "pixelated" : "auto";
  }
  const movesView = (event) => event.ctrlKey || !model.get("is_steered");
  const modifiers = (event) =>
    ["Alt", "Control", "Meta", "Shift"].filter((key) => event.getModifierState(key));

  function report(type, event, more) {
    const area = canvas.getBoundingClientRect();
    model.send({
      type,
      x: ((event.clientX - area.left) * canvas.width) / area.width,
      y: ((event.clientY - area.top) * canvas.height) / area.height,
      button: BUTTONS[event.button] ?? 0,
      buttons: [1, 2, 3, 4, 5].filter((button) => event.buttons & (1 << (button - 1))),
      modifiers: modifiers(event),
      ...more,
    });
  }

  // A picture that scrolls under a resting pointer must not take the wheel from the page.
  let takesWheel = false, last = null;
  on(canvas, "pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
    if (!event.ctrlKey) report("pointer_down", event);
  });
  on(canvas, "mousedown", (event) => {
    event.preventDefault(); // Otherwise a drag selects text, and the cell takes the focus.
    event.stopPropagation();
    box.focus({ preventScroll: true });
  });
  on(canvas, "pointermove", (event) => {
    takesWheel = true;
    if (event.buttons && last && movesView(event)) {
      const dx = (event.clientX - last.clientX) / box.clientWidth;
      moveView(1, 0, 0, dx, (event.clientY - last.clientY) / box.clientHeight);
    }
    last = event;
    report("pointer_move", event, event.ctrlKey && { buttons: [] });
  });
  for (const name of ["pointerup", "pointercancel"])
    on(canvas, name, (event) => report("pointer_up", event));
  on(canvas, "pointerenter", (event) => report("pointer_enter", event));
  on(canvas, "pointerleave", (event) => {
    takesWheel = false;
    report("pointer_leave", event);
  });
  on(canvas, "dblclick", (event) => {
    report("double_click", event);
    moveView(0, 0, 0);
  });
  on(canvas, "contextmenu", (event) => {
    if (event.shiftKey || !model.get("is_steered")) return;
    event.preventDefault();
    event.stopPropagation();
  });
  on(canvas, "wheel", (event) => {
    const unit = [1, 16, 600][event.deltaMode], dy = event.deltaY * unit;
    const isWhole = movesView(event) && zoom === 1 && dy > 0;
    if (!event.ctrlKey && (!takesWheel || isWhole)) return;
    event.preventDefault();
    if (!event.ctrlKey) report("wheel", event, { dx: event.deltaX * unit, dy });
    const area = box.getBoundingClientRect(), x = (event.clientX - area.left) / area.width;
    if (movesView(event)) moveView(2 ** (-dy / 300), x, (event.clientY - area.top) / area.height);
  });
  for (const [name, type] of [["keydown", "key_down"], ["keyup", "key_up"]])
    on(box, name, (event) => {
      if (!event.repeat) model.send({ type, key: event.key, modifiers: modifiers(event) });
      if (event.key === "Tab") return;
      event.preventDefault();
      event.stopPropagation();
    });
  const sizer = new ResizeObserver(() => {
    const width = box.clientWidth, height = box.clientHeight, ratio = devicePixelRatio;
    const [pwidth, pheight] = [width, height].map((side) => Math.round(side * ratio));
    if (width && height) model.send({ type: "resize", width, height, pwidth, pheight, ratio });
    moveView(1, 0, 0);
  });

  sizer.observe(box);
  model.on("msg:custom", receive);
  model.on("change:error", showError);
  showError();
  model.send({ type: "open" });
  return () => {
    model.off("msg:custom", receive);
    ended.abort();
    watcher.disconnect();
    sizer.disconnect();
  };
}

export default { render };
