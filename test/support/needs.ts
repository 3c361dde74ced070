import { describe, it } from 'vitest';

/** `it` for one test that needs such a thing. */
export const itWith = (found, howToInstall) => (found ? it : describeWith(found, howToInstall));

/** `describe` for a suite that needs something outside npm. Without it the suite skips, or with CI=true fails. */
export function describeWith(found, howToInstall) {
  if (found) return describe;
  return (name) =>
    describe(name, () => {
      it(`needs: ${howToInstall}`, ({ skip }) => {
        if (process.env.CI === 'true') throw new Error(`not available: ${howToInstall}`);
        console.warn(`Skipped "${name}". To run it: ${howToInstall}`);
        skip();
      });
    });
}
