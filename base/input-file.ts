import { z } from 'zod';

export const INPUT_FILE_FORMAT = 'input-file';

/** For an option that names a file or folder to read. `weir run` refuses to start if it is not there. */
export const inputFile = z.string().min(1).meta({ format: INPUT_FILE_FORMAT });
