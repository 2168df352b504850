"use strict";
// Typesets a tape (see typeset.py) as MathML. Text only ever enters the page as text nodes.

const [LOGIC, COMPARISON, SUM, SIGN, PRODUCT, POWER, ATOM] = [0, 1, 2, 3, 4, 5, 6];
const DEEPEST = 24; // browsers take very long to lay out deeply nested brackets
const RELATIONS = { lt: "<", le: "≤", gt: ">", ge: "≥", eq: "=", ne: "≠" };
const FENCES = { abs: "||", floor: "⌊⌋", ceil: "⌈⌉" };
const CONSTANTS = { pi: "π", e: "e", nan: "undefined" };
const GREEK = Object.fromEntries(
  ("alphaα betaβ gammaγ deltaδ epsilonε zetaζ etaη thetaθ kappaκ lambdaλ lambdλ muμ nuν xiξ rhoρ " +
    "sigmaσ tauτ phiφ chiχ psiψ omegaω GammaΓ DeltaΔ ThetaΘ LambdaΛ SigmaΣ PhiΦ PsiΨ OmegaΩ hbarℏ")
    .split(" ").map((pair) => [pair.slice(0, -1), pair.slice(-1)]),
);

function create(namespace, tag, attributes, children) {
  const node = document.createElementNS(`http://www.w3.org/${namespace}`, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child !== null && child !== false));
  return node;
}

const byId = (id) => document.getElementById(id);
const element = (tag, attributes, ...children) => create("1999/xhtml", tag, attributes, children);
const mathWith = (tag, attributes, ...children) => create("1998/Math/MathML", tag, attributes, children);
const math = (tag, ...children) => mathWith(tag, {}, ...children);
const operator = (sign) => mathWith("mo", { form: "infix", class: "break" }, sign);
const tight = (sign, stretchy = false) => mathWith("mo", { stretchy, lspace: 0, rspace: 0 }, sign);
const thinSpace = (mayBreak) => mathWith("mspace", { width: "0.17em", class: mayBreak ? "break" : "" });
const word = (text) => mathWith("mi", { mathvariant: "normal" }, text);

// A part is a run of nodes, with how tightly it binds. A negation keeps its `positive` part.
const part = (nodes, level = ATOM, more = {}) => ({ nodes, level, ...more });
const row = (piece) => math("mrow", piece.nodes);
const within = (piece, level) => (piece.level >= level ? piece.nodes : fenced(piece.nodes));

/** Brackets that need not grow stay in the run, so that a line can break inside them. */
function fenced(nodes, signs = "()") {
  const isTall = nodes.some((node) => node.matches("mfrac") || node.querySelector("mfrac"));
  const run = [tight(signs[0], isTall), ...nodes, tight(signs[1], isTall)];
  return isTall ? [math("mrow", run)] : run;
}

function symbol(name) {
  const [, stem, under, digits] = /^(.+?)(?:_(.+)|(\d+))?$/su.exec(name) ?? [name, name];
  const letter = (text) => math(/^\d+$/.test(text) ? "mn" : "mi", Object.hasOwn(GREEK, text) ? GREEK[text] : text);
  return under ?? digits ? math("msub", letter(stem), letter(under ?? digits)) : letter(stem);
}

function number(text) {
  const [digits, power] = text.split("e");
  if (power === undefined) return part([math("mn", digits)], ATOM, { isNumber: true });
  const ten = math("msup", math("mn", "10"), math("mn", power.replace("-", "−")));
  return part([math("mn", digits), tight("×"), ten], PRODUCT, { isNumber: true });
}

function sum(left, right, isMinus) {
  // a + (-b) reads better as a - b.
  if (!isMinus && right.level === SUM && right.nodes[0].textContent === "−") {
    return part([...within(left, SUM), operator("−"), ...right.nodes.slice(1)], SUM);
  }
  const rest = right.positive ?? right;
  const needed = (isMinus || right.positive) && !rest.isInline ? PRODUCT : SUM;
  const sign = operator(isMinus === Boolean(right.positive) ? "+" : "−");
  return part([...within(left, SUM), sign, ...within(rest, needed)], SUM);
}

function negative(piece) {
  return part([tight("−"), ...within(piece, piece.isInline ? SIGN : PRODUCT)], SIGN, { positive: piece });
}

function product(left, right) {
  if (left.positive) return negative(product(left.positive, right));
  const between = right.isNumber ? operator("·") : thinSpace(right.nodes.length > 1 || right.level < ATOM);
  const nodes = [...within(left, PRODUCT), between, ...within(right, PRODUCT)];
  return part(nodes, PRODUCT, { isNumber: left.isNumber });
}

// A line cannot break inside a fraction, a root or an exponent. So a part of one that has more than
// `longest` characters is written out on the line instead.
const lengthOf = (piece) => piece.nodes.reduce((total, node) => total + node.textContent.length, 0);

function fraction(top, bottom, longest) {
  if (top.positive) return negative(fraction(top.positive, bottom, longest));
  if (Math.max(lengthOf(top), lengthOf(bottom)) > longest) {
    const nodes = [...within(top, PRODUCT), thinSpace(true), tight("/"), ...within(bottom, POWER)];
    return part(nodes, SIGN, { isNumber: top.isNumber, isInline: true });
  }
  return part([math("mfrac", row(top), row(bottom))], POWER, { isNumber: top.isNumber && bottom.isNumber });
}

function power(base, exponent, longest) {
  const nodes = within(base, ATOM);
  const more = { isNumber: base.isNumber };
  const isNumeral = /^[−\d.×]+$/u.test(exponent.nodes.map((node) => node.textContent).join(""));
  if (!isNumeral && lengthOf(exponent) > Math.max(longest, 3)) return part([...nodes, tight("^"), ...fenced(exponent.nodes)], POWER, more);
  const raised = nodes.splice(lengthOf(base) > longest ? -1 : 0);
  return part([...nodes, math("msup", math("mrow", raised), row(exponent))], POWER, more);
}

function call(name, operands) {
  const list = operands.flatMap((each, i) => (i ? [tight(","), thinSpace(true), ...each.nodes] : each.nodes));
  return part([word(name), ...fenced(list)], POWER);
}

/** A guarded operator differs from the plain one near zero, or below it. */
function guarded(op, operands, longest) {
  const plain = operation(op, operands, longest);
  const nodes = op === "div" ? fenced(plain.nodes) : plain.nodes;
  const at = op === "log" ? 0 : nodes.length - 1;
  return part(nodes.with(at, math("msup", nodes[at], mathWith("mo", { class: "guard" }, "†"))), POWER);
}

function operation(op, operands, longest) {
  const [a, b] = operands;
  if (op.startsWith("guarded_")) return guarded(op.replace("guarded_", ""), operands, longest);
  if (["sqrt", "cbrt"].includes(op) && lengthOf(a) > longest) return call(op, operands);
  if (Object.hasOwn(RELATIONS, op)) {
    return part([...within(a, SUM), operator(RELATIONS[op]), ...within(b, SUM)], COMPARISON);
  }
  if (Object.hasOwn(FENCES, op)) return part(fenced(a.nodes, FENCES[op]));
  switch (op) {
    case "add": case "sub": return sum(a, b, op === "sub");
    case "neg": return negative(a);
    case "mul": return product(a, b);
    case "div": return fraction(a, b, longest);
    case "pow": return power(a, b, longest);
    case "sqrt": return part([math("msqrt", a.nodes)], POWER);
    case "cbrt": return part([math("mroot", row(a), math("mn", "3"))], POWER);
    case "and": case "or":
      return part([...within(a, COMPARISON), operator(op === "or" ? "∨" : "∧"), ...within(b, COMPARISON)], LOGIC);
    default: return call(op, operands);
  }
}

function nameOf(column, names) {
  return names[column] ?? `irrelevant_${column - names.length + 1}`;
}

const depthOf = (node) => 1 + Math.max(0, ...[...node.children].map(depthOf));

/** Several elements, since a browser breaks lines only between them; null if it nests too deeply. */
function typeset(tape, names, longest = Infinity) {
  const stack = [];
  for (const token of tape.split(" ")) {
    const [op, arity] = token.split("/");
    const rest = token.slice(1);
    if (token[0] === "#") stack.push(number(rest));
    else if (token[0] === "$") stack.push(part([symbol(nameOf(rest, names))]));
    else if (arity === "0") stack.push(part([word(CONSTANTS[op])]));
    else stack.push(operation(op, stack.splice(-arity), longest));
  }
  const [{ nodes }] = stack;
  if (nodes.some((node) => depthOf(node) > DEEPEST)) return null;
  const terms = [[]];
  for (const node of nodes) {
    if (node.matches(".break")) terms.push([math("mi")]); // a lone sign would lose its spacing
    terms.at(-1).push(node);
  }
  return terms.flatMap((term) => [
    mathWith("math", { displaystyle: true }, term),
    document.createElement("wbr"),
  ]);
}
