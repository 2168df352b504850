// Draws a law of one variable, or a system's state, beside a formula. typeset.py packs the curves.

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

const unpack = (packed) => new Uint16Array(decodeBase64(packed).buffer);
const shareOf = (step) => ((step - 1) / 65534) * (2 * OVERSHOOT + 1) - OVERSHOOT;
const pointAt = (across, step) => [across * FRAME.width, (1 - shareOf(step)) * FRAME.height].map((n) => n.toFixed(1));

function curvePath(packed) {
  const steps = unpack(packed);
  return Array.from(steps, (step, i) => {
    const isPole = Math.abs(step - steps[i - 1]) > 65534 / 3;
    return step ? `${steps[i - 1] && !isPole ? "L" : "M"}${pointAt(i / Math.max(steps.length - 1, 1), step)}` : "";
  }).join("");
}

function lawPlot(frame, curve, [from, to], variable) {
  const { width, height } = FRAME;
  const training = drawing("rect", { class: "training", x: from * width, width: (to - from) * width, height });
  return plot(frame, curve, variable + (frame.log ? " (log scale)" : ""), training, "training range");
}

function motionPlot(motion) {
  const times = unpack(motion.times);
  const dots = Array.from(unpack(motion.observed), (step, i) => `M${pointAt(shareOf(times[i]), step)}h0.1`);
  const observed = drawing("path", { class: "observed", d: dots.join("") });
  return plot(motion, motion.curve, `${motion.name} over time; the lines are from a new start`, observed, "observed");
}

/** `given` shows what the method had, and lies under the curves. */
function plot(frame, curve, caption, given, givenName) {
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
      given,
      drawing("path", { class: "truth", d: curvePath(frame.truth) }),
      drawing("path", { class: "formula", d: curvePath(curve) }),
    ),
    frame.x.map((text, i) => label(left + (i * width) / 2, top + height + 14, ["start", "middle", "end"][i], text)),
    frame.y.map((text, i) => label(left - 5, i ? top + 9 : top + height, "end", text)),
    label(left + width / 2, top + height + 29, "middle", caption),
    key(left, "truth", "truth"),
    key(left + 75, "formula", "formula"),
    key(left + 165, given.getAttribute("class"), givenName),
  );
}
