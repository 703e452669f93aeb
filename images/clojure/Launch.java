import clojure.lang.Agent;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * clojure.main, but the idle threads of futures, agents and pmap end soon after the script does.
 * They would otherwise hold the process for a minute or for ever, and so run it out of time.
 */
public class Launch {
    public static void main(String[] args) {
        clojure.main.main(args);
        for (ExecutorService service : List.of(Agent.soloExecutor, Agent.pooledExecutor)) {
            if (service instanceof ThreadPoolExecutor pool) {
                pool.setKeepAliveTime(10, TimeUnit.MILLISECONDS);
                pool.allowCoreThreadTimeOut(true);
            }
        }
    }
}
