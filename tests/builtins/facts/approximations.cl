// The hardware's functions, under their own names and under -cl-fast-relaxed-math.

#define EACH_FORM(name, arguments, value) \
    NEAR(native_##name arguments, value); \
    NEAR(half_##name arguments, value);   \
    NEAR(name arguments, value)

FACTS(each_form) {
    EACH_FORM(sin, (1.0f), 0.841471f);
    EACH_FORM(cos, (1.0f), 0.540302f);
    EACH_FORM(tan, (1.0f), 1.557408f);
    EACH_FORM(exp, (1.0f), M_E_F);
    EACH_FORM(exp2, (0.5f), M_SQRT2_F);
    EACH_FORM(exp10, (2.0f), 100.0f);
    EACH_FORM(log, (10.0f), M_LN10_F);
    EACH_FORM(log2, (8.0f), 3.0f);
    EACH_FORM(log10, (100.0f), 2.0f);
    EACH_FORM(sqrt, (9.0f), 3.0f);
    EACH_FORM(rsqrt, (4.0f), 0.5f);
    EACH_FORM(powr, (4.0f, 1.5f), 8.0f);
    NEAR(native_divide(1.0f, 4.0f), half_recip(4.0f));
    NEAR(half_divide(1.0f, 4.0f), native_recip(4.0f));
}

FACTS(relaxed_powers_keep_signs_and_zeros) {
    NEAR(pow(-2.0f, 3.0f), -8.0f);
    CHECK(pow(0.0f, 3.0f) == 0 && pow(0.0f, 0.0f) == 1);
    NEAR(length((float2)(3, 4)), 5.0f);
}

FACTS(doubles_stay_accurate) { CHECK(fabs(exp(1.0) - M_E) < 1e-15 && fabs(sin(M_PI) - 1.2246467991473532e-16) < 1e-30); }

FACTS(half_precision_keeps_its_bound_near_zeros) {
    float one = 1 + zeros[0];
    NEAR(half_log(one - 0x1p-20f), -0x1p-20f);
    NEAR(half_sin(M_PI_F * one), -8.742278e-8f);
    NEAR(half_tan((float2)(355 * one)).y, 3.014435e-5f);
}
