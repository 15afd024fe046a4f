import { expect, test } from "vitest";
import { fragmentOf, parseLink, pastedToken, patched } from "../src/lib/link";

test.each(["#token=t&session=s", "?token=t&session=s", "?token=t#session=s"])("the link %s is read", (ending) => {
  const link = parseLink(new URL(`http://host.invalid/${ending}`));
  expect(link).toEqual({ token: "t", session: "s", view: null, params: {} });
});

test("any name survives the address bar, and a usual one stays readable", () => {
  const route = { session: "a&token=b #", view: "tensors", params: { tensor: "é+%2F=?", at: "3,4" } };
  expect(parseLink({ hash: fragmentOf(route), search: "" })).toEqual({ token: null, ...route });
  expect(fragmentOf({ session: "s", view: null, params: { tensor: "a/b:0" } })).toBe("#session=s&tensor=a/b:0");
});

test("parameters last within a view, the stop within a session", () => {
  const from = { session: "s", view: "tensors", params: { stop: "2", tensor: "a", at: "1" } };
  expect(patched(from, { params: { at: null, zoom: 0 } }).params).toEqual({ stop: "2", tensor: "a", zoom: "0" });
  expect(patched(from, { view: "graph", params: { node: "n" } }).params).toEqual({ stop: "2", node: "n" });
  expect(patched(from, { session: "t" })).toEqual({ session: "t", view: null, params: {} });
});

test("a token can be pasted alone or in its link", () => {
  expect([" abc\n", "http://host.invalid/#token=abc&session=1"].map(pastedToken)).toEqual(["abc", "abc"]);
});
