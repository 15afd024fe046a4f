import { expect, test } from "vitest";
import { Refusal } from "../src/api/client";
import { isOwn, Transcript } from "../src/state/transcript";

const RECORD = { line: "lt", client: "ada", outcome: "done" } as const;

test("a command that both the history and the live feed bring is shown once, and stays cleared", () => {
  const transcript = new Transcript();
  for (const cursor of [7, 6, 7]) transcript.witness(cursor, RECORD);
  expect(transcript.entries.value).toHaveLength(2);
  transcript.clear();
  transcript.witness(7, RECORD);
  expect(transcript.entries.value).toEqual([]);
});

test("a busy script neither fills the console nor pushes an answer out of it", async () => {
  const transcript = new Transcript();
  await transcript.record("help", Promise.resolve([]));
  for (let cursor = 1; cursor <= 500; cursor++) transcript.witness(cursor, RECORD);
  expect(transcript.entries.value).toHaveLength(101);
  expect(transcript.entries.value.filter(isOwn)).toHaveLength(1);
});

test("the ways out that a refusal lists become links, and nothing else does", async () => {
  const transcript = new Transcript();
  const message = "It cannot commit:\n  skip          Drop it.\n  skip records  Leave them out.\n  stop  Not offered.";
  await transcript.record("run", Promise.reject(new Refusal(message, ["skip", "skip records"])));
  const outcome = transcript.entries.value.find(isOwn)?.outcome;
  const lines = outcome && "rich" in outcome ? outcome.rich : [];
  expect(lines.map((spans) => spans.map((span) => span.text).join("")).join("\n")).toBe(message);
  expect(lines.flat().flatMap((span) => span.command ?? [])).toEqual(["skip", "skip records"]);
});
