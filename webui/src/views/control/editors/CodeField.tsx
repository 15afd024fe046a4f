import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { quote, unquote } from "../../../lib/quote";
import { useServer } from "../../../state/server";
import { useQuery } from "../../../state/use-query";

const OFFERED_NAMES = 50;

interface Props extends Omit<JSX.InputHTMLAttributes<HTMLInputElement>, "onInput" | "value" | "class"> {
  label: string;
  value: string;
  class?: string;
  onInput(value: string): void;
}

/** For a name, a number or an expression. */
export function CodeField({ label, class: kind = "", onInput, ...rest }: Props) {
  return (
    <input
      class={`field code-field ${kind}`}
      aria-label={label}
      required
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={(event) => onInput(event.currentTarget.value)}
      {...rest}
    />
  );
}

interface NameProps extends Props {
  session: string;
  command: string;
  /** The console offers these too, and they are no names. */
  subcommands: readonly string[];
}

/** Offers the names that the console would complete after `command`. */
export function NameField({ session, command, subcommands, ...field }: NameProps) {
  const { client } = useServer();
  const listId = useId();
  const [wasUsed, setUsed] = useState(false);
  // The word is still being typed, so its quote is left open.
  const line = `${command} ${quote(field.value).replace(/^""$|["']$/, "")}`;
  const offered = useQuery(wasUsed ? line : null, () => client.call("session.complete", { id: session, line }));
  return (
    <>
      <CodeField list={listId} onFocus={() => setUsed(true)} {...field} />
      <datalist id={listId}>
        {offered.previous?.candidates
          .filter((word) => !subcommands.includes(word))
          .slice(0, OFFERED_NAMES)
          .map((word) => (
            <option key={word} value={unquote(word)} />
          ))}
      </datalist>
    </>
  );
}
