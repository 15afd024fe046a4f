import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  /** Stands at the right of the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: Props) {
  return (
    <section class="incident-card" aria-label={title}>
      <div class="incident-card-top">
        <h3>{title}</h3>
        {aside}
      </div>
      {children}
    </section>
  );
}
