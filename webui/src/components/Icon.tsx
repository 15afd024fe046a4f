const PATHS = {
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
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5.5l3-2.5M8 9l5-4M8 12.5l6-5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
