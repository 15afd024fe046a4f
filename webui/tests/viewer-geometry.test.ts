import { expect, test } from "vitest";
import {
  cellAt,
  closeUp,
  FIT,
  formatCamera,
  frameOf,
  moved,
  parseCamera,
  pointOf,
  positionAt,
  revealing,
  showsNumbers,
  visibleCells,
} from "../src/views/viewer/camera";
import {
  imageCount,
  imageGrid,
  imageHolding,
  imageLayouts,
  imageOrigin,
  imageWindow,
} from "../src/views/viewer/image-layout";
import { formatSlice, indexOf, parseIndex, planeOf } from "../src/views/viewer/plane";
import { blockOf, marksOf, offsetOf, tileOf, windowsOn } from "../src/views/viewer/tiles";

const SCREEN = { width: 800, height: 500 };
const SHAPES = [[1], [500], [100, 10], [28, 28], [784, 500], [3, 1_000_000], [16384, 16384], [2 ** 28], [4, 10_000, 7]];

test.each([
  [[], undefined, "[]"],
  [[5], undefined, "[:]"],
  [[8, 12, 64, 64], undefined, "[0, 0, :, :]"],
  [[100, 28, 28, 32], undefined, "[0, :, :, 0]"],
  [[3, 3, 32, 64], undefined, "[0, 0, :, :]"],
  [[8, 30, 1], undefined, "[:, :, 0]"],
  [[4, 5, 6], "2,0", "[:, 0, :]"],
  [[4, 5, 6], "1,1", "[0, :, :]"],
  [[4, 5, 6], "7,x", "[0, :, :]"],
])("a tensor of %j with axes %s is cut as %s", (shape, axes, slice) => {
  expect(formatSlice(planeOf(shape, axes, null))).toBe(slice);
});

test("a cell's index follows the chosen axes and slice", () => {
  expect(indexOf(planeOf([4, 5, 6], "2,0", [3, 2, 1]), { row: 5, column: 1 })).toEqual([1, 2, 5]);
});

test("an index is read as NumPy would, and only inside the tensor", () => {
  expect(parseIndex(" [2, -1] ", [3, 4])).toEqual([2, 3]);
  for (const text of ["3,0", "0,-5", "1", "1,2,3", "1,", "0.5,1", "NaN,1", ""])
    expect(parseIndex(text, [3, 4])).toBeNull();
});

test.each(SHAPES.map((shape) => [shape]))("%j fits, zooms about the pointer and ends in numbers", (shape) => {
  const plane = planeOf(shape, undefined, null);
  let frame = frameOf(FIT, plane, SCREEN);
  expect(visibleCells(frame)).toEqual([
    { row: 0, column: 0 },
    { row: plane.rows, column: plane.columns },
  ]);

  const target = { row: plane.rows * 0.7, column: plane.columns * 0.4 };
  for (let turn = 0; turn < 30; turn++) {
    const windows = windowsOn(plane, frame);
    const cells = windows.map(({ count, block }) =>
      count.reduce((all, length, axis) => all * Math.ceil(length / (block[axis] ?? 1)), 1),
    );
    expect(cells.reduce((sum, each) => sum + each)).toBeLessThan(SCREEN.width * SCREEN.height * 1.5);
    expect(blockOf(frame).row * frame.cellHeight).toBeGreaterThan(1);
    expect(blockOf(frame).column * frame.cellWidth).toBeGreaterThan(1);

    const pointer = pointOf(frame, target);
    frame = frameOf(moved(frame, pointer, pointer, 2), plane, SCREEN);
    // At an edge the plane stops, and slides under the pointer.
    const [, end] = visibleCells(frame);
    if (frame.top > 0 && end.row < plane.rows) expect(positionAt(frame, pointer).row).toBeCloseTo(target.row, 3);
    if (frame.left > 0 && end.column < plane.columns)
      expect(positionAt(frame, pointer).column).toBeCloseTo(target.column, 3);
  }
  expect(showsNumbers(frame)).toBe(true);
});

test("a link centres its element, and a damaged zoom does no harm", () => {
  const plane = planeOf([16384, 16384], undefined, null);
  const cell = { row: 9000, column: 12345 };
  for (const zoom of [undefined, "1,2", formatCamera(closeUp(cell))]) {
    expect(cellAt(frameOf(parseCamera(zoom, cell), plane, SCREEN), { x: 400, y: 250 })).toEqual(cell);
  }
  expect(visibleCells(frameOf(parseCamera("1e300,-1e300,1e300", null), plane, SCREEN))[1].row).toBe(16384);
  const frame = frameOf(closeUp(cell), plane, SCREEN);
  expect(frameOf(revealing(frame, { ...cell, row: 9003 }), plane, SCREEN).top).toBeCloseTo(frame.top);
  expect(frameOf(revealing(frame, { ...cell, row: 100 }), plane, SCREEN).top).toBeCloseTo(100);
});

test("each kind of fault gets its mark, also in a transposed tile", () => {
  const flags = Uint8Array.of(0, 0, 0, 0, 0, 5);
  const cells = { shape: [2, 3], strides: [3, 1], values: new Float32Array(6), integers: null, flags, exact: true };
  const window = { start: [8, 0], count: [8, 6], block: [4, 2] };
  const tile = tileOf(planeOf([16, 6], "1,0", null), { window, cells });
  expect(offsetOf(tile, { row: 5, column: 13 })).toBe(5);
  expect(marksOf(tile, { row: 16, column: 16 })).toEqual([4, 1].map((flag) => ({ flag, row: 5, column: 14 })));
});

test.each([
  [[100, 784], "28×28, axis 1"],
  [[784, 500], "28×28, axis 0"],
  [[64, 3072], "32×32×3 colour, axis 1"],
  [[8, 3, 224, 224], "3×224×224 colour, axes 1, 2, 3"],
  [[8, 32, 32, 3], "32×32×3 colour, axes 1, 2, 3"],
  [[100, 28, 28, 32], "28×28, axes 1, 2"],
  [[10], undefined],
])("%j is read as images of %s", (shape, label) => {
  expect(imageLayouts(shape)[0]?.label).toBe(label);
});

test("images are numbered through the other axes, and large ones are reduced", () => {
  const shape = [2, 3, 600, 600, 5];
  const [layout] = imageLayouts(shape);
  if (layout === undefined) throw new Error("no layout");
  expect(imageCount(shape, layout)).toBe(10);
  expect(imageOrigin(shape, layout, 7)).toEqual([1, 0, 0, 0, 2]);
  expect(imageHolding(shape, layout, [1, 2, 30, 40, 2])).toBe(7);
  expect(imageWindow(shape, layout, 7)).toMatchObject({ count: [1, 3, 600, 600, 1], block: [1, 1, 3, 3, 1] });
  expect(imageGrid(layout)).toEqual({ rows: 200, columns: 200, stride: { row: 200, column: 1, channel: 40_000 } });
});
