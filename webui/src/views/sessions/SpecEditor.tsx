import { useLayoutEffect, useRef } from "preact/hooks";

export const FIRST_SPEC = `{
  "version": 1,
  "name": "my_model",
  "params": {"learning_rate": 0.01, "max_steps": 5000},
  "input": {"format": "synthetic", "x": {"shape": [16]}, "label": {"classes": 4}},
  "model": {
    "hidden": "relu(dense(x, 32))",
    "output": "dense(hidden, 4)",
    "loss": "mean(softmax_cross_entropy(output, label))"
  },
  "train": {"minimize": "loss", "optimizer": "adam"}
}
`;

interface Props {
  text: string;
  /** The line, from 1, to select and bring into view whenever this changes. */
  faultyLine: number | null;
  onInput(text: string): void;
}

export function SpecEditor({ text, faultyLine, onInput }: Props) {
  const area = useRef<HTMLTextAreaElement>(null);

  useLayoutEffect(() => {
    const element = area.current;
    if (element === null || faultyLine === null) return;
    const lines = element.value.split("\n");
    const start = lines.slice(0, faultyLine - 1).reduce((length, line) => length + line.length + 1, 0);
    element.focus();
    element.setSelectionRange(start, start + (lines[faultyLine - 1]?.length ?? 0));
    element.scrollTop = (element.scrollHeight * faultyLine) / lines.length - element.clientHeight / 2;
  }, [faultyLine]);

  return (
    <textarea
      ref={area}
      class="field spec-editor"
      aria-label="The spec, as JSON"
      aria-invalid={faultyLine !== null}
      spellcheck={false}
      wrap="off"
      value={text}
      onInput={(event) => onInput(event.currentTarget.value)}
    />
  );
}
