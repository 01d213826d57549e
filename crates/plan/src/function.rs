//! The functions that every target has, or is given.

use crate::Places;

/// Each is NULL if an argument is, unless it says otherwise. None fails on the arguments that it is
/// described for, but for an overflow. Positions count characters from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// The first argument that is not NULL.
    Coalesce,
    /// The first argument, unless it equals the second.
    NullIf,
    /// Of the arguments that are not NULL.
    Greatest,
    Least,
    /// Stops the run, with a message.
    Fail,
    /// Its arguments as one value, which sorts by each in turn.
    Tuple,

    /// Of any number of texts.
    Concatenate,
    /// The same, with NULL as empty text.
    ConcatenatePresent,
    /// A separator, and the texts to put it between. It leaves NULL out.
    Join,
    /// For text in which only ASCII's letters count, as the engines differ on some others.
    Lower,
    Upper,
    /// A letter for a letter, so that `ß` stays.
    SimpleLower,
    SimpleUpper,
    /// By all of Unicode's rules, so that `ß` becomes `SS`.
    FullLower,
    FullUpper,
    /// Small letters, but for a capital at the start and after each character that a pattern matches.
    Capitalize,
    /// Without spaces, or the characters of a second argument.
    Trim,
    TrimStart,
    TrimEnd,
    /// Without any of Unicode's white space at its ends.
    TrimWhitespace,
    Length,
    /// In UTF-8.
    ByteCount,
    /// From a position of 1 or more, and perhaps with a length of 0 or more.
    Substring,
    /// So many characters, which are 0 or more.
    Left,
    Right,
    /// Where in a text another first occurs, or 0.
    Position,
    /// The same from a position on, or back from a negative one, for the nth time. Occurrences may
    /// overlap, and empty text has none.
    Find,
    Contains,
    StartsWith,
    EndsWith,
    /// A text, what to replace unless that is empty, and with what.
    Replace,
    /// A text, some characters, and what each becomes. Those left over are removed.
    Translate,
    /// To a length, with a fill that is not empty. A longer text is cut.
    PadStart,
    PadEnd,
    Repeat,
    Reverse,
    /// Of a code point that there is.
    Character,
    /// Of the first character. It is NULL for empty text.
    CodePoint,
    /// In small hexadecimal digits.
    Md5,
    Sha1,
    Sha256,
    Base64,
    /// An integer's 64 bits, in capital hexadecimal digits.
    Hex,
    /// A text as [`Value::quoted`](rowplay_table::Value::quoted) shows it, even NULL.
    Quoted,

    /// Whether a [pattern](crate::Expr::pattern) matches all of a text.
    Matches,
    /// The same, for any part of it.
    HasMatch,
    /// A text, a pattern, and the number of a group: what that has in the first match, or NULL.
    Extract,
    /// The list of all matches.
    ExtractAll,
    /// A text, a pattern, and a literal in which `\1` is the first group, and `\\` a backslash.
    ReplaceMatches,
    ReplaceFirstMatch,
    /// As `ReplaceFirstMatch`, to put the parts of a time in order from the year on. It is NULL unless
    /// the pattern matches all but white space at the ends, and for the year 0.
    Rewrite,
    /// The list of a text's parts, between separators that are taken literally.
    Split,
    /// The same, between the matches of a pattern.
    SplitAtMatches,
    /// A list's item at a position of 1 or more, or NULL.
    Item,
    ItemCount,
    /// A list, a position, and what to put between its items from there on.
    JoinItemsFrom,
    /// Levenshtein's.
    EditDistance,

    /// The keys of [collations](crate::Expr::order_key).
    Caseless,
    BareCapitals,
    DictionaryOrder,

    /// A text, a pattern and a quote: the list of each match's first group, out of its quotes.
    UnquotedFields,

    /// A decimal as it is, where a result rests on Rowplay giving it these places.
    Having(Places),
    Abs,
    /// As an integer.
    Sign,
    /// An exact number, to a literal count of places. Halves go away from zero.
    Round,
    Truncate,
    /// To a whole number of the same type, which is not an integer.
    Floor,
    Ceiling,
    /// As `Round` and `Truncate`, of a float that counts for 15 digits. The places may vary.
    RoundFloat,
    TruncateFloat,
    /// The float that has a float's first 15 digits.
    Significant,
    /// As a float. Here and in the next five, the divisor is not zero.
    Divide,
    /// The same, of exact numbers that a third makes whole, so that it rounds only once.
    Ratio,
    /// Of integers, toward zero.
    DivideIntegers,
    /// With the sign of the first.
    Remainder,
    /// Of exact numbers, to a multiple of a third such as `0.01`.
    RoundedQuotient,
    CutQuotient,
    /// These give a float, which is infinite or no number where there is no result.
    Power,
    Exp,
    SquareRoot,
    /// Of a number above 0.
    Ln,
    Log10,
    BitAnd,
    BitOr,
    BitXor,
    /// A text without its white space, if it is a number such as `-1.5e3`, or else NULL.
    NumberIn,
    /// A float's first 15 digits, as in `1.50000000000000e+03`.
    Scientific,
    /// A float's digits, rounded by its exact value to at most so many places.
    FixedDigits,
    /// The float that has the shortest digits of the nearest float of 32 bits.
    Single,
    /// A float as Rowplay prints it.
    FloatText,
    /// A number in a text such as `1.50e+03`, as `1500`. It has at most 24 whole digits.
    PlainDigits,

    /// The time on the engine's clock, in its time zone and in UTC.
    Now,
    UtcNow,
    /// Of a date or a timestamp.
    Part(Part),
    /// A time and a count, giving a timestamp. A day that the new month lacks becomes its last.
    Add(Unit),
    /// A date and a count, giving a date.
    AddDays,
    /// As a timestamp.
    StartOf(Unit),
    /// How many midnights lie between the first time and the second.
    DaysBetween,
    /// Since 1970.
    Microseconds,
    /// The date of the month's last day.
    LastDay,
    /// From a year, a month and a day. It is NULL if there is no such date.
    MakeDate,
    /// A timestamp from a text such as `2020-04-01 9:30`, or NULL if it is not one.
    TimeIn,
    /// A time and a literal format, of `strftime`'s `%Y %y %m %d %j %H %I %M %S %p %b %B %a %A %%`,
    /// `%g` and `%f` for 3 and 6 digits of a second, and `%-d` and so on for no padding.
    FormatTime,
    /// A timestamp from a text in such a format, or NULL.
    ParseTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Year,
    Quarter,
    Month,
    IsoYear,
    IsoWeek,
    DayOfYear,
    /// Sunday is 1.
    Weekday,
    Day,
    Hour,
    Minute,
    Second,
    /// Of the second.
    Microsecond,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Year,
    Quarter,
    Month,
    /// It starts on Monday.
    Week,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
}
