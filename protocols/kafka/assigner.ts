import type { PartitionAssigner } from 'kafkajs';
import type { Client } from './client.js';

/**
 * Round robin among the members that read each topic. kafkajs's own hands out only the leader's topics, so a group
 * name used for two topics would silently leave one unread.
 */
export function assignerByTopic({ library }: Client): PartitionAssigner {
  return (config) => {
    const roundRobin = library.PartitionAssigners.roundRobin(config);
    return {
      name: roundRobin.name,
      version: roundRobin.version,
      protocol: (subscription) => roundRobin.protocol(subscription),
      async assign({ members }) {
        const topicOf = members.map(
          ({ memberMetadata }) => library.AssignerProtocol.MemberMetadata.decode(memberMetadata)?.topics[0] ?? '',
        );
        const topics = [...new Set(topicOf)].filter(Boolean);
        await config.cluster.addMultipleTargetTopics(topics);
        const shares = topics.map((topic) =>
          roundRobin.assign({ topics: [topic], members: members.filter((_, index) => topicOf[index] === topic) }),
        );
        return (await Promise.all(shares)).flat();
      },
    };
  };
}
