import { expect, test } from "vitest";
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
