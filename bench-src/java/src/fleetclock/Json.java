package fleetclock;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Writes JSON on one line, in ASCII, whatever the locale. */
final class Json {
    private static final MathContext DIGITS = new MathContext(7);

    private Json() { }

    static String of(Object value) {
        if (value instanceof Map) {
            StringJoiner members = new StringJoiner(", ", "{", "}");
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                members.add(of(entry.getKey()) + ": " + of(entry.getValue()));
            }
            return members.toString();
        }
        if (value instanceof List) {
            StringJoiner items = new StringJoiner(", ", "[", "]");
            for (Object item : (List<?>) value) {
                items.add(of(item));
            }
            return items.toString();
        }
        if (value instanceof Double) {
            double number = (Double) value;
            return Double.isFinite(number) ? BigDecimal.valueOf(number).round(DIGITS).toPlainString() : "null";
        }
        return value instanceof String ? quoted((String) value) : String.valueOf(value);
    }

    private static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char letter : text.toCharArray()) {
            if (letter < ' ' || letter > '~' || letter == '"' || letter == '\\') {
                quoted.append("\\u").append(Integer.toHexString(0x10000 | letter).substring(1));
            } else {
                quoted.append(letter);
            }
        }
        return quoted.append('"').toString();
    }
}
