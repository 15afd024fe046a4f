import type { ComponentChildren } from "preact";
import "./Panel.css";

interface Props {
  title: string;
  /** Shown dimly beside the title. */
  note?: string;
  tools?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Panel({ title, note, tools, class: kind = "", children }: Props) {
  return (
    <section class={`panel ${kind}`} aria-label={title}>
      <div class="panel-bar">
        <h2>{title}</h2>
        <span class="panel-note">{note}</span>
        {tools}
      </div>
      {children}
    </section>
  );
}

/** Stands in for a panel's content, and says why there is none. */
export function Placeholder({ children }: { children: ComponentChildren }) {
  return <p class="placeholder">{children}</p>;
}
