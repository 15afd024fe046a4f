const PATHS = {
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  help: "M8 1.25a6.75 6.75 0 1 0 0 13.5 6.75 6.75 0 0 0 0-13.5M6.25 6.25a1.75 1.75 0 1 1 2.6 1.5C8.3 8.1 8 8.4 8 8.9M8 11.3v.1",
  sidebar: "M2 3h12v10H2zM6 3v10",
  chain: "m6.5 9.5 3-3M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1",
  terminal: "m3 4 4 4-4 4M9 12h4",
  up: "m4 10 4-4 4 4",
  down: "m4 6 4 4 4-4",
  left: "M10 4 6 8l4 4",
  right: "m6 4 4 4-4 4",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  transpose: "M3 13V8a5 5 0 0 1 5-5h5M10.5 1 13 3l-2.5 2M1 10.5 3 13l2-2.5",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  grid: "M2.5 2.5h11v11h-11zM2.5 8h11M8 2.5v11",
  graph: "M6 2h4v3H6zM2 11h4v3H2zM10 11h4v3h-4zM8 5v3M4 11V8h8v3",
  code: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  chart: "M2 2.5v11h12M4.5 5l3 4.5 2-2 4 3",
  sliders: "M2 5h12M2 11h12M6 3v4M10.5 9v4",
  list: "M2.5 4h11M2.5 8h11M2.5 12h7",
  into: "M8 2v7M5 6.25l3 3 3-3M8 13v.1",
  out: "M8 9.5v-7M5 5.25l3-3 3 3M8 13v.1",
  history: "M2.5 8a5.5 5.5 0 1 0 1.6-3.9L2.5 5.75M2.5 2.75v3h3M8 5.25V8l2 1.25",
  edit: "m10.5 2.5 3 3-8 8h-3v-3zM9 4l3 3",
  run: "M3.5 3v10l6.5-5zM13 3v10",
  back: "M12.5 3v10L6 8zM3 3v10",
  seek: "M2 3.5 6.5 8 2 12.5M7 3.5 11.5 8 7 12.5M14 3.5v9",
  play: "M4.5 2.75v10.5L13 8z",
  pause: "M5.5 3v10M10.5 3v10",
  stop: "M3.5 3.5h9v9h-9z",
  skip: "M2 10.5a6 6 0 0 1 11.5-2M14 4.5V9H9.5M8 12.5v.1",
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  check: "m3 8.5 3.5 3.5L13 4.5",
  cross: "m4 4 8 8M12 4l-8 8",
  wait: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  theme: "M13.5 9.5a5.75 5.75 0 1 1-7-7 5 5 0 0 0 7 7",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
