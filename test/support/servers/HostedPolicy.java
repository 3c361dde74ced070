import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** As hosted brokers do, refuses a setting: any that the topic's name has after "refuses-". */
public class HostedPolicy implements CreateTopicPolicy {
  public void validate(RequestMetadata request) {
    for (String setting : request.configs().keySet())
      if (request.topic().contains("refuses-" + setting)) throw new PolicyViolationException(setting + " is fixed");
  }

  public void configure(Map<String, ?> settings) {}

  public void close() {}
}
