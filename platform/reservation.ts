const PART = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";

/** `[projects/P/reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]`, as GKE takes it. */
export const RESERVATION_PATTERN = new RegExp(
  `^(?:projects/([-a-z0-9.:]+)/reservations/)?(${PART})(?:/reservationBlocks/(${PART})(?:/reservationSubBlocks/(${PART}))?)?$`,
);

export interface ReservationPath {
  /** The owner of a shared reservation. */
  project?: string;
  name: string;
  block?: string;
  subBlock?: string;
}

export function parseReservation(path: string): ReservationPath {
  const [, project, name, block, subBlock] = RESERVATION_PATTERN.exec(path) ?? [];
  if (name === undefined) throw new Error(`"${path}" is not a reservation's name or path`);
  return { project, name, block, subBlock };
}
