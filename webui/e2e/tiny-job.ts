/** Parameters of session.create, for a healthy job that starts at once and takes microseconds a step. */
export const TINY_JOB = {
  paused: true,
  threads: 1,
  pause_timeout: 600,
  spec: {
    version: 1,
    params: { max_steps: 1_000_000_000 },
    input: { format: "synthetic", x: { shape: [4] }, label: { classes: 3 } },
    model: { output: "dense(x, 3)", loss: "mean(softmax_cross_entropy(output, label))" },
    train: { minimize: "loss", optimizer: "adam" },
  },
};
