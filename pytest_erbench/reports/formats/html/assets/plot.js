// Draws a law of one variable and a formula, from the curves that typeset.py packs.

const OVERSHOOT = 4;
const FRAME = { left: 62, top: 8, width: 290, height: 180 };

const drawing = (tag, attributes, ...children) => create("2000/svg", tag, attributes, children);

function decodeBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  // Uint8Array.from takes seconds over the data of a large run.
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

function curvePath(packed) {
  const steps = new Uint16Array(decodeBase64(packed).buffer);
  return Array.from(steps, (step, i) => {
    const height = ((step - 1) / 65534) * (2 * OVERSHOOT + 1) - OVERSHOOT;
    const point = [(i / Math.max(steps.length - 1, 1)) * FRAME.width, (1 - height) * FRAME.height];
    const isPole = Math.abs(step - steps[i - 1]) > 65534 / 3;
    return step ? `${steps[i - 1] && !isPole ? "L" : "M"}${point.map((n) => n.toFixed(1))}` : "";
  }).join("");
}

function plot(frame, curve, [from, to], variable) {
  const { left, top, width, height } = FRAME;
  const label = (x, y, anchor, text) => drawing("text", { x, y, "text-anchor": anchor }, text);
  const key = (x, kind, text) => [
    drawing("path", { class: kind, d: `M${x} ${top + height + 46}h22` }),
    label(x + 27, top + height + 50, "start", text),
  ];
  return drawing(
    "svg",
    { class: "plot", viewBox: "0 0 360 246", role: "img", "aria-label": "The truth and the formula" },
    drawing(
      "svg",
      { x: left, y: top, width, height },
      drawing("rect", { class: "frame", width, height }),
      drawing("rect", { class: "training", x: from * width, width: (to - from) * width, height }),
      drawing("path", { class: "truth", d: curvePath(frame.truth) }),
      drawing("path", { class: "formula", d: curvePath(curve) }),
    ),
    frame.x.map((text, i) => label(left + (i * width) / 2, top + height + 14, ["start", "middle", "end"][i], text)),
    frame.y.map((text, i) => label(left - 5, i ? top + 9 : top + height, "end", text)),
    label(left + width / 2, top + height + 29, "middle", variable + (frame.log ? " (log scale)" : "")),
    key(left, "truth", "truth"),
    key(left + 75, "formula", "formula"),
    key(left + 165, "training", "training range"),
  );
}
