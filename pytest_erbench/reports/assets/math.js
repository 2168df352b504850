"use strict";
// Typesets a tape (see typeset.py) as MathML. Text only ever enters the page as text nodes.

const [LOGIC, COMPARISON, SUM, SIGN, PRODUCT, POWER, ATOM] = [0, 1, 2, 3, 4, 5, 6];
const DEEPEST = 14; // browsers take very long to lay out deeply nested brackets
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

const mathWith = (tag, attributes, ...children) => create("1998/Math/MathML", tag, attributes, children);
const math = (tag, ...children) => mathWith(tag, {}, ...children);
const operator = (sign) => math("mo", sign);
const thinSpace = () => mathWith("mspace", { width: "0.17em" });
const word = (text) => mathWith("mi", { mathvariant: "normal" }, text);

// A part is a run of nodes, with how tightly it binds and how deeply it nests.
const part = (nodes, level = ATOM, more = {}) => ({ nodes, level, ...more });
const row = (piece) => math("mrow", piece.nodes);
const within = (piece, level) => (piece.level >= level ? piece.nodes : [fenced(piece.nodes)]);

function fenced(nodes, signs = "()") {
  const content = math("mrow", nodes);
  const stretchy = Boolean(content.querySelector("mfrac"));
  const [open, close] = [...signs].map((sign) => mathWith("mo", { stretchy }, sign));
  return math("mrow", open, content, close);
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
  return part([math("mn", digits), operator("×"), ten], PRODUCT, { isNumber: true });
}

function sum(left, right, isMinus) {
  // a + (-b) reads better as a - b.
  const rest = right.positive ?? right;
  const sign = operator(isMinus === Boolean(right.positive) ? "+" : "−");
  const nodes = within(rest, isMinus || right.positive ? PRODUCT : SUM);
  const breaks = [...(left.level === SUM ? left.breaks : []), sign, ...(nodes === rest.nodes && rest.breaks || [])];
  return part([...within(left, SUM), sign, ...nodes], SUM, { breaks });
}

function negative(piece) {
  return part([math("mrow", operator("−"), within(piece, PRODUCT))], SIGN, { positive: piece });
}

function product(left, right) {
  if (left.positive) return negative(product(left.positive, right));
  const between = right.isNumber ? operator("·") : thinSpace();
  const nodes = [...within(left, PRODUCT), between, ...within(right, PRODUCT)];
  return part(nodes, PRODUCT, { isNumber: left.isNumber });
}

function fraction(top, bottom) {
  if (top.positive) return negative(fraction(top.positive, bottom));
  return part([math("mfrac", row(top), row(bottom))], POWER, { isNumber: top.isNumber && bottom.isNumber });
}

function operation(op, operands) {
  const [a, b] = operands;
  if (Object.hasOwn(RELATIONS, op)) {
    return part([...within(a, SUM), operator(RELATIONS[op]), ...within(b, SUM)], COMPARISON);
  }
  if (Object.hasOwn(FENCES, op)) return part([fenced(a.nodes, FENCES[op])]);
  switch (op) {
    case "add": case "sub": return sum(a, b, op === "sub");
    case "neg": return negative(a);
    case "mul": return product(a, b);
    case "div": return fraction(a, b);
    case "pow": return part([math("msup", math("mrow", within(a, ATOM)), row(b))], POWER, { isNumber: a.isNumber });
    case "sqrt": return part([math("msqrt", a.nodes)], POWER);
    case "cbrt": return part([math("mroot", row(a), math("mn", "3"))], POWER);
    case "and": case "or":
      return part([...within(a, COMPARISON), operator(op === "or" ? "∨" : "∧"), ...within(b, COMPARISON)], LOGIC);
    default: {
      const list = operands.flatMap((each, i) => (i ? [operator(","), row(each)] : each.nodes));
      return part([word(op), fenced(list)], POWER);
    }
  }
}

function depthOf(node) {
  const own = node.localName === "mrow" && node.lastChild?.localName !== "mo" ? 0 : 1;
  return own + Math.max(0, ...[...node.children].map(depthOf));
}

/** One element for each term, since a browser breaks lines only between them; null if too deep. */
function typeset(tape, names) {
  const stack = [];
  for (const token of tape.split(" ")) {
    const [op, arity] = token.split("/");
    const rest = token.slice(1);
    if (token[0] === "#") stack.push(number(rest));
    else if (token[0] === "$") stack.push(part([symbol(names[rest] ?? `irrelevant_${rest - names.length + 1}`)]));
    else if (arity === "0") stack.push(part([word(CONSTANTS[op])]));
    else stack.push(operation(op, stack.splice(-arity)));
  }
  const [{ nodes, breaks = [] }] = stack;
  if (nodes.some((node) => depthOf(node) > DEEPEST)) return null;
  const terms = [[]];
  for (const node of nodes) {
    if (breaks.includes(node)) terms.push([math("mi")]); // keeps the sign a binary one
    terms.at(-1).push(node);
  }
  return terms.flatMap((term) => [
    mathWith("math", { displaystyle: true }, term),
    document.createElement("wbr"),
  ]);
}
