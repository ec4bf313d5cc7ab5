//! Machine arithmetic on values of up to 128 bits, held zero-extended.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide(Sign),
    Remainder(Sign),
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight(Sign),
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn to_signed(value: u128, width: u32) -> i128 {
    ((value << (128 - width)) as i128) >> (128 - width)
}

impl Sign {
    /// The number that the bits stand for. Unsigned numbers above `i128::MAX` do not fit, and come out negative.
    pub fn number(self, value: u128, width: u32) -> i128 {
        match self {
            Sign::Signed => to_signed(value, width),
            Sign::Unsigned => value as i128,
        }
    }

    /// The bits of the least and the greatest number.
    pub fn extremes(self, width: u32) -> (u128, u128) {
        match self {
            Sign::Signed => (1 << (width - 1), mask(width) >> 1),
            Sign::Unsigned => (0, mask(width)),
        }
    }

    pub fn less(self, a: u128, b: u128, width: u32) -> bool {
        match self {
            Sign::Signed => to_signed(a, width) < to_signed(b, width),
            Sign::Unsigned => a < b,
        }
    }

    pub fn resize(self, value: u128, from: u32, to: u32) -> u128 {
        self.number(value, from) as u128 & mask(to)
    }
}

impl Operator {
    /// The wrapped result. Division by zero and over-long shifts are as SMT-LIB defines them.
    pub fn apply(self, a: u128, b: u128, width: u32) -> u128 {
        let (signed_a, signed_b) = (to_signed(a, width), to_signed(b, width));
        let distance = b.min(128) as u32;
        let result = match self {
            Operator::Add => a.wrapping_add(b),
            Operator::Subtract => a.wrapping_sub(b),
            Operator::Multiply => a.wrapping_mul(b),
            Operator::Divide(Sign::Signed) if b == 0 && signed_a < 0 => 1,
            Operator::Divide(_) if b == 0 => u128::MAX,
            Operator::Remainder(_) if b == 0 => a,
            Operator::Divide(Sign::Signed) => signed_a.wrapping_div(signed_b) as u128,
            Operator::Divide(Sign::Unsigned) => a / b,
            Operator::Remainder(Sign::Signed) => signed_a.wrapping_rem(signed_b) as u128,
            Operator::Remainder(Sign::Unsigned) => a % b,
            Operator::And => a & b,
            Operator::Or => a | b,
            Operator::Xor => a ^ b,
            Operator::ShiftLeft => a.unbounded_shl(distance),
            Operator::ShiftRight(Sign::Signed) => signed_a.unbounded_shr(distance) as u128,
            Operator::ShiftRight(Sign::Unsigned) => a.unbounded_shr(distance),
        };
        result & mask(width)
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide(_) => "/",
            Operator::Remainder(_) => "%",
            Operator::And => "&",
            Operator::Or => "|",
            Operator::Xor => "^",
            Operator::ShiftLeft => "<<",
            Operator::ShiftRight(_) => ">>",
        }
    }
}
