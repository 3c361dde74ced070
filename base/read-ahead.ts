/** Begins up to `ahead` items before they are asked for. What was read before a failure is still given. */
export async function* readAhead<In, Out>(
  items: AsyncIterable<In>,
  begin: (item: In) => Out,
  ahead: () => number,
): AsyncGenerator<Out> {
  const begun: Out[] = [];
  try {
    for await (const item of items) {
      begun.push(begin(item));
      while (begun.length > ahead()) yield begun.shift() as Out;
    }
  } catch (error) {
    yield* begun;
    throw error;
  }
  yield* begun;
}
