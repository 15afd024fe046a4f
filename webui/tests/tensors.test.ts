import { expect, test } from "vitest";
import { type Arrangement, arrange, printCommand, splitName, valueKinds } from "../src/lib/tensors";
import { summary, tensor } from "./samples";

const tensors = [
  tensor("layer10/out:0", { min: 5 }),
  tensor("loss:0", { nan: 10, min: "NaN" }),
  tensor("layer2/out:0", { negative_inf: 10, min: "NaN" }, "Log"),
  tensor("layer1/out:0", { nan: 1, min: -3 }),
];

function names(arrangement: Partial<Arrangement>): string[] {
  const rows = arrange(tensors, { search: "", nonFiniteOnly: false, sort: null, ...arrangement });
  return rows.map(({ name }) => name.replace(/(\/out)?:0/, ""));
}

test("filters keep the order of execution, and words match a name or an op in any case", () => {
  expect(names({ nonFiniteOnly: true })).toEqual(["loss", "layer2", "layer1"]);
  expect(names({ search: " LAYER log " })).toEqual(["layer2"]);
});

test("a name splits after its scope, which a layer's variables share with its other nodes", () => {
  expect(splitName("bert/layer_7/query/MatMul:0")).toEqual({ scope: "bert/layer_7/query/", leaf: "MatMul:0" });
  expect(splitName("bert/query/weights/Variable:0")).toEqual({ scope: "bert/query/", leaf: "weights/Variable:0" });
  expect(splitName("a/weights/Variable/Adam:0")).toEqual({ scope: "a/weights/Variable/", leaf: "Adam:0" });
  expect(splitName("Softmax:0")).toEqual({ scope: "", leaf: "Softmax:0" });
});

test("names sort by their numbers, and health ranks one NaN above any Inf", () => {
  expect(names({ sort: { key: "name", descending: false } })).toEqual(["layer1", "layer2", "layer10", "loss"]);
  expect(names({ sort: { key: "health", descending: false } })).toEqual(["loss", "layer1", "layer2", "layer10"]);
});

test("tensors with no finite value sort last in both directions", () => {
  expect(names({ sort: { key: "min", descending: false } })).toEqual(["layer1", "layer10", "loss", "layer2"]);
  expect(names({ sort: { key: "min", descending: true } })).toEqual(["layer10", "layer1", "loss", "layer2"]);
});

test("the values that no count covers are positive", () => {
  const kinds = valueKinds(summary({ negative: 2, negative_inf: 1, nan: 3 }));
  expect(kinds.map(({ count, label }) => `${count} ${label}`)).toEqual(["1 -Inf", "2 negative", "4 positive", "3 NaN"]);
});

test.each([
  ["hidden/weights/Variable:0", "pt hidden/weights/Variable:0"],
  ["a:0 > file", 'pt "a:0 > file"'],
  ["-a", 'pt "-a"'],
  ['say "x"', `pt "say "'"'"x"'"'""`],
])("the name %s stays one word of its command", (name, line) => {
  expect(printCommand(name)).toBe(line);
});
