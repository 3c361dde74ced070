import type { ResolveHookContext } from 'node:module';

type Next<Result> = (specifier: string, context: Partial<ResolveHookContext>) => Result;

const LENT = /^(rxjs|zod)($|\/)/;

/**
 * Node's hook for resolving a plug-in's imports. `weir` is always the copy that is running, since tickets live in
 * module state. RxJS and zod are Weir's where the plug-in has none, so that a lone file needs nothing installed.
 */
export function resolve<Result>(specifier: string, context: ResolveHookContext, next: Next<Result>): Result {
  const fromWeir = (): Result => next(specifier, { ...context, parentURL: import.meta.url });
  if (specifier === 'weir') return fromWeir();
  if (!LENT.test(specifier)) return next(specifier, context);
  // `next` is synchronous under `registerHooks`, and gives a promise under `register`.
  try {
    const result = next(specifier, context);
    return result instanceof Promise ? (result.catch(fromWeir) as Result) : result;
  } catch {
    return fromWeir();
  }
}
