// All that the engine uses of the AWS SDK. The build bundles this file, which then loads in a
// fraction of the time.
export {
  ACMClient,
  DeleteCertificateCommand,
  DescribeCertificateCommand,
} from "@aws-sdk/client-acm";
export { DescribeClusterCommand, EKSClient } from "@aws-sdk/client-eks";
export {
  ListHostedZonesByNameCommand,
  ListResourceRecordSetsCommand,
  Route53Client,
} from "@aws-sdk/client-route-53";
