import { matching, text } from "../core/rules";

export const region = text(
  matching(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, "is not an AWS region; write it like eu-west-1"),
);

export const eksClusterName = text(
  matching(/^[0-9A-Za-z][\w-]{0,99}$/, "is not an EKS cluster's name; give the name, not the ARN"),
);

export function regionOf(arn: string): string {
  return arn.split(":")[3] ?? "";
}
