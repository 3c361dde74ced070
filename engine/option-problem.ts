/** A mistake that the option schema can't see, placed at the option that `path` leads to. */
export interface OptionProblem {
  path: (string | number)[];
  message: string;
}
